#include <cmath>
#include <limits>
#include <vector>

#include "headrace/window/divisor.hpp"
#include "headrace/window/vector_folds.hpp"
#include "support.hpp"

namespace headrace::detail {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(Divisor, RoundsDownLikeTheDefinition) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  support::Dice dice(1);
  for (int round = 0; round < 100'000; ++round) {
    const std::int64_t divisor = dice.between(1, std::int64_t{1} << dice.between(0, 62));
    const std::int64_t some = dice.between(0, std::int64_t{1} << dice.between(0, 62));
    const std::int64_t multiple = some - some % divisor;
    for (const std::int64_t number :
         {some, -some, multiple, multiple - 1, -multiple, kLargest, -kLargest - 1}) {
      const bool below = number % divisor < 0;
      ASSERT_EQ(Divisor(divisor).quotient(number), number / divisor - (below ? 1 : 0));
      ASSERT_EQ(Divisor(divisor).remainder(number), number % divisor + (below ? divisor : 0));
    }
  }
}

void expect_same(double actual, double expected) {
  EXPECT_TRUE(actual == expected || (std::isnan(actual) && std::isnan(expected)))
      << actual << " is not " << expected;
}

void check_folds(const VectorFolds& folds, const std::vector<double>& values) {
  VectorFolds::Total total;
  double squares = 0;
  double least = kNaN;
  double most = kNaN;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    total.sum += value;
    ++total.count;
    squares += (value - 5) * (value - 5);
    least = std::fmin(least, value);
    most = std::fmax(most, value);
  }
  expect_same(folds.sum(values), total.sum);
  expect_same(folds.total(values, 2).sum, total.sum - 2 * static_cast<double>(total.count));
  EXPECT_EQ(folds.total(values, 2).count, total.count);
  expect_same(folds.squares(values, 2, 3), squares);
  expect_same(folds.min(values), least);
  expect_same(folds.max(values), most);
}

// The values are whole numbers, so the order of additions changes nothing.
TEST(VectorFolds, EveryInstructionSetOfThisCpuAgreesWithAPlainLoop) {
  support::Dice dice(2);
  for (int round = 0; round < 2000; ++round) {
    const int special_one_in = dice.of({1, 5, 1000});
    const double special = dice.of({kNaN, kNaN, kInfinity, -kInfinity});
    std::vector<double> values(static_cast<std::size_t>(dice.between(0, 100)));
    for (double& value : values) {
      value = dice.one_in(special_one_in) ? special : static_cast<double>(dice.between(-99, 99));
    }
    for (const VectorIsa isa : {VectorIsa::baseline, VectorIsa::avx2, VectorIsa::avx512}) {
      if (isa <= best_vector_isa()) check_folds(vector_folds(isa), values);
    }
  }
}

}  // namespace
}  // namespace headrace::detail
