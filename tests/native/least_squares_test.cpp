#include "algotrader/least_squares.hpp"

#include <cmath>
#include <cstdlib>
#include <sstream>

#include "algotrader/cholesky.hpp"
#include "support.hpp"

namespace headrace::detail {
namespace {

using Parameters = std::span<const double>;

LeastSquaresProblem rosenbrock() {
  return {.points = 2, .residuals = [](Parameters p, std::span<double> out) {
            out[0] = 10 * (p[1] - p[0] * p[0]);
            out[1] = 1 - p[0];
          }};
}

TEST(Cholesky, SolvesAPositiveDefiniteSystemAndRefusesAnother) {
  EXPECT_EQ(solve_by_cholesky({4, 2, 2, 10}, {2, -8}), (std::vector<double>{1, -1}));
  EXPECT_EQ(solve_by_cholesky({1, 2, 2, 1}, {1, 1}), std::nullopt);
}

TEST(LeastSquares, FollowsACurvedValleyToItsEnd) {
  const LeastSquaresFit fit = fit_least_squares(rosenbrock(), {-1.2, 1});
  EXPECT_TRUE(fit.converged);
  EXPECT_NEAR(fit.parameters[0], 1, 1e-9);
  EXPECT_NEAR(fit.parameters[1], 1, 1e-9);
}

TEST(LeastSquares, AGivenJacobianLeavesOneEvaluationForEachStep) {
  int evaluations = 0;
  const LeastSquaresProblem problem{
      .points = 2,
      .residuals =
          [&](Parameters p, std::span<double> out) {
            ++evaluations;
            rosenbrock().residuals(p, out);
          },
      .jacobian =
          [](Parameters p, std::span<double> out) {
            std::ranges::copy(std::array<double, 4>{-20 * p[0], -1, 10, 0}, out.begin());
          }};
  const LeastSquaresFit fit = fit_least_squares(problem, {-1.2, 1});
  EXPECT_NEAR(fit.parameters[1], 1, 1e-9);
  EXPECT_LE(evaluations, fit.steps + 1);
}

TEST(LeastSquares, StopsAtItsLimitAndMoreStepsAreNeverWorse) {
  double before = 24.2;
  for (int limit = 1; limit <= 8; ++limit) {
    const LeastSquaresFit fit = fit_least_squares(rosenbrock(), {-1.2, 1}, {.most_steps = limit});
    EXPECT_FALSE(fit.converged);
    EXPECT_EQ(fit.steps, limit);
    EXPECT_LE(fit.sum_of_squares, before);
    before = fit.sum_of_squares;
  }
}

TEST(LeastSquares, CopesWithParametersThatAreRedundantOrIdle) {
  const auto residuals = [](Parameters p, std::span<double> out) {
    out[0] = p[0] + p[1] - 1;
    out[1] = p[0] + p[1] - 3;
  };
  const LeastSquaresFit fit = fit_least_squares({.points = 2, .residuals = residuals}, {0, 0, 7});
  EXPECT_TRUE(fit.converged);
  EXPECT_NEAR(fit.parameters[0] + fit.parameters[1], 2, 1e-7);
  EXPECT_EQ(fit.parameters[2], 7);
}

TEST(LeastSquares, KeepsToWhereTheResidualsAreDefined) {
  const LeastSquaresProblem logarithm{
      .points = 1,
      .residuals = [](Parameters p, std::span<double> out) { out[0] = std::log(p[0]); }};
  EXPECT_NEAR(fit_least_squares(logarithm, {100}).parameters[0], 1, 1e-9);
  EXPECT_FALSE(fit_least_squares(logarithm, {-1}).converged);
}

struct NistModel {
  const char* name;
  double (*value)(Parameters b, double x);
};

double bell(double x, double centre, double width) {
  return std::exp(-std::pow((x - centre) / width, 2));
}

constexpr auto kNistModels = std::to_array<NistModel>({
    {"Chwirut2", [](Parameters b, double x) { return std::exp(-b[0] * x) / (b[1] + b[2] * x); }},
    {"DanWood", [](Parameters b, double x) { return b[0] * std::pow(x, b[1]); }},
    {"Gauss1",
     [](Parameters b, double x) {
       return b[0] * std::exp(-b[1] * x) + b[2] * bell(x, b[3], b[4]) + b[5] * bell(x, b[6], b[7]);
     }},
    {"MGH09",
     [](Parameters b, double x) { return b[0] * x * (x + b[1]) / (x * (x + b[2]) + b[3]); }},
    {"Misra1a", [](Parameters b, double x) { return b[0] * (1 - std::exp(-b[1] * x)); }},
    {"Rat42", [](Parameters b, double x) { return b[0] / (1 + std::exp(b[1] - b[2] * x)); }},
    {"Thurber",
     [](Parameters b, double x) {
       return (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) /
              (1 + x * (b[4] + x * (b[5] + x * b[6])));
     }},
});

struct NistFile {
  std::array<std::vector<double>, 2> starts;
  std::vector<double> certified;
  double sum_of_squares = 0;
  std::vector<double> x;
  std::vector<double> y;
};

NistFile read_nist_file(const std::string& path) {
  constexpr int kLinesOfProse = 60;
  NistFile nist;
  std::ifstream file(path);
  std::string line;
  for (int number = 0; number < kLinesOfProse && std::getline(file, line); ++number) {
    std::istringstream words(line.substr(line.find_first_of("=:") + 1));
    if (line.starts_with("  b")) {
      words >> nist.starts[0].emplace_back() >> nist.starts[1].emplace_back() >>
          nist.certified.emplace_back();
    } else if (line.starts_with("Residual Sum of Squares:")) {
      words >> nist.sum_of_squares;
    }
  }
  for (double y = 0, x = 0; file >> y >> x;) {
    nist.y.push_back(y);
    nist.x.push_back(x);
  }
  return nist;
}

void expect_certified_values(const NistFile& nist, const LeastSquaresFit& fit) {
  EXPECT_TRUE(fit.converged);
  EXPECT_NEAR(fit.sum_of_squares / nist.sum_of_squares, 1, 1e-9);
  for (std::size_t index = 0; index < nist.certified.size(); ++index) {
    EXPECT_NEAR(fit.parameters[index] / nist.certified[index], 1, 5e-7) << "b" << index + 1;
  }
}

TEST(LeastSquares, ReachesTheValuesThatNistCertifiesFromBothStarts) {
  const char* data = std::getenv("HEADRACE_TEST_DATA");
  if (data == nullptr) GTEST_SKIP() << "HEADRACE_TEST_DATA names no folder with NIST's fits/";
  for (const NistModel& model : kNistModels) {
    const std::string path = std::string(data) + "/fits/" + model.name + ".dat";
    const NistFile nist = read_nist_file(path);
    ASSERT_FALSE(nist.x.empty() || nist.certified.empty()) << "cannot read " << path;
    const auto residuals = [&](Parameters b, std::span<double> out) {
      for (std::size_t row = 0; row < out.size(); ++row) {
        out[row] = model.value(b, nist.x[row]) - nist.y[row];
      }
    };
    for (const std::vector<double>& start : nist.starts) {
      SCOPED_TRACE(model.name + (" from " + testing::PrintToString(start)));
      expect_certified_values(
          nist, fit_least_squares({.points = nist.x.size(), .residuals = residuals}, start));
    }
  }
}

}  // namespace
}  // namespace headrace::detail
