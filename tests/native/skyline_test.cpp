#include "skyline/skyline.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <sstream>

#include "skyline/bskytree.hpp"
#include "skyline/distributions.hpp"
#include "skyline/nested_loops.hpp"
#include "skyline/reference.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

using support::contains;
using support::Dice;
using Rows = std::vector<std::int64_t>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// In these tests a point's time is its row.
Rows rows_of(const Skyline& skyline) {
  Rows rows;
  for (const Point& point : skyline) rows.push_back(point.time);
  std::ranges::sort(rows);
  return rows;
}

std::vector<Point> numbered(std::vector<Point> points) {
  for (std::int64_t row = 0; Point& point : points) point.time = row++;
  return points;
}

bool dominates(const Point& a, const Point& b) {
  bool smaller = false;
  for (std::size_t d = 0; d < kMostDimensions; ++d) {
    if (a.values[d] > b.values[d]) return false;
    smaller = smaller || a.values[d] < b.values[d];
  }
  return smaller;
}

Rows brute_force(const std::vector<Point>& points) {
  Rows rows;
  for (const Point& point : points) {
    const auto beats_it = [&](const Point& rival) { return dominates(rival, point); };
    if (std::ranges::none_of(points, beats_it)) rows.push_back(point.time);
  }
  return rows;
}

std::vector<VectorIsa> isas_of_this_cpu() {
  std::vector<VectorIsa> isas = {VectorIsa::baseline, VectorIsa::avx2, VectorIsa::avx512};
  std::erase_if(isas, [](VectorIsa isa) { return isa > best_vector_isa(); });
  return isas;
}

void expect_of_every_kernel(const std::vector<Point>& points, std::size_t dimensions,
                            const Rows& expected) {
  for (const VectorIsa isa : isas_of_this_cpu()) {
    SCOPED_TRACE(name_of(isa));
    EXPECT_EQ(rows_of(bskytree(points, dimensions, isa)), expected);
    EXPECT_EQ(rows_of(block_nested_loop(points, isa)), expected);
    EXPECT_EQ(rows_of(reference_skyline(points)), expected);
  }
}

std::vector<Point> drawn(std::size_t count, std::size_t dimensions, Distribution distribution,
                         int seed) {
  Twister random(static_cast<std::uint64_t>(seed));
  return numbered(draw_points(count, dimensions, distribution, random));
}

/// With ties, duplicates, neighbouring doubles and the ends of the range.
std::vector<Point> awkward_points(std::size_t dimensions, int seed) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  Dice dice(seed);
  const auto count = static_cast<std::size_t>(dice.between(0, dice.of({10, 300, 1500, 1500})));
  auto points = drawn(count, dimensions,
                      dice.of({Distribution::independent, Distribution::correlated,
                               Distribution::anticorrelated, Distribution::anticorrelated}),
                      seed);
  const double levels = dice.of({2.0, 8.0, 64.0, 1e15});
  const int extremes = dice.of({5, 300, 1'000'000});
  for (std::int64_t row = 0; Point& point : points) {
    for (double& value : std::span(point.values).first(dimensions)) {
      value = std::round(value * levels);
      if (dice.one_in(extremes)) {
        value = dice.of({kInfinity, -kInfinity, kLargest, -kLargest, -0.0, 5e-324});
      }
    }
    if (dice.one_in(5)) point = points[static_cast<std::size_t>(dice.between(0, row))];
    if (dice.one_in(5)) point.values[0] = std::nextafter(point.values[0], kInfinity);
    ++row;
  }
  return numbered(points);
}

TEST(SkylineKernels, AgreeWithBruteForceOnAwkwardPoints) {
  for (int seed = 0; seed < (support::kSanitized ? 40 : 400) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t dimensions = 1 + static_cast<std::size_t>(seed) % kMostDimensions;
    const auto points = awkward_points(dimensions, seed);
    expect_of_every_kernel(points, dimensions, brute_force(points));
  }
}

TEST(SkylineKernels, AgreeOnTreesOfSeveralLevels) {
  for (const std::size_t dimensions : {3, 4, 5}) {
    const auto points =
        drawn(support::kSanitized ? 8000 : 40'000, dimensions, Distribution::anticorrelated, 1);
    EXPECT_EQ(rows_of(bskytree(points, dimensions)), rows_of(reference_skyline(points)));
  }
}

TEST(SkylineKernels, BskytreeSurvivesInputsThatDoNotSplit) {
  constexpr std::size_t kCount = 30'000;
  const auto skyline_size = [](auto values_at) {
    std::vector<Point> points(kCount);
    for (double step = 0; Point& point : points) point.values = values_at(step++);
    return bskytree(points, 3).size();
  };
  using Values = decltype(Point::values);
  EXPECT_EQ(skyline_size([](double /*step*/) { return Values{1, 1, 1}; }), kCount);
  EXPECT_EQ(skyline_size([](double step) { return Values{step, step, step}; }), 1U);
  EXPECT_EQ(skyline_size([](double step) { return Values{-step, -step, -step}; }), 1U);
  EXPECT_EQ(skyline_size([](double step) { return Values{step, -step, kInfinity}; }), kCount);
  EXPECT_EQ(skyline_size(
                [](double step) { return Values{std::exp(step / 50), -std::exp(step / 50), 0}; }),
            kCount);
}

std::vector<Point> read_players(const std::string& path) {
  std::ifstream file(path);
  std::vector<Point> players;
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    char comma = 0;
    for (double& value : players.emplace_back().values) fields >> value >> comma;
  }
  return numbered(players);
}

void keep_dimensions(std::vector<Point>& points, std::size_t dimensions) {
  for (Point& point : points) std::ranges::fill(std::span(point.values).subspan(dimensions), 0);
}

TEST(SkylineKernels, FindTheKnownSkylinesOfBasketballPlayers) {
  const char* data = std::getenv("HEADRACE_TEST_DATA");
  if (data == nullptr) GTEST_SKIP() << "HEADRACE_TEST_DATA does not name the folder of test data";
  auto players = read_players(std::string(data) + "/skyline/nba-U-8-17264.csv");
  ASSERT_EQ(players.size(), 17'264U);

  struct Known {
    std::size_t dimensions, points;
    std::int64_t row_sum;
  };
  for (const Known known : {Known{8, 1796, 15'225'613}, Known{6, 659, 5'381'867},
                            Known{4, 188, 1'594'110}, Known{2, 3, 19'875}}) {
    keep_dimensions(players, known.dimensions);
    const Rows rows = rows_of(bskytree(players, known.dimensions));
    EXPECT_EQ(rows.size(), known.points);
    EXPECT_EQ(std::accumulate(rows.begin(), rows.end(), std::int64_t{0}), known.row_sum);
    EXPECT_EQ(rows_of(reference_skyline(players)), rows);
  }
}

TEST(SkylinePoints, CorrelationShrinksTheSkyline) {
  const auto size_for = [](const char* name) {
    return bskytree(drawn(3000, 6, distribution_named(name), 1), 6).size();
  };
  EXPECT_LT(2 * size_for("correlated"), size_for("independent"));
  EXPECT_LT(2 * size_for("independent"), size_for("anticorrelated"));
}

std::string failure_in(const Report& report) {
  const auto* failure = std::get_if<std::string>(&report.columns.at("failure"));
  return failure != nullptr ? *failure : "";
}

/// Windows of about 60 points, every 12.
Settings small_trial(Keys keys) {
  keys.insert({{"tuples", 600},
               {"warmup", 0.0},
               {"skyline.dimensions", 3},
               {"window.length", 200'000},
               {"window.slide", 40'000}});
  return Settings(keys);
}

Columns columns_of(const std::vector<double>& values, const std::vector<Position>& times) {
  Columns columns;
  columns.set("values", std::as_bytes(std::span(values)));
  if (!times.empty()) columns.set("times", std::as_bytes(std::span(times)));
  return columns;
}

/// A user's rows of three values, some with NaNs or infinities, and some late.
struct File {
  File() {
    Dice dice(1);
    for (Position row = 0; row < 400; ++row) {
      times.push_back(row * 3000 - (dice.one_in(10) ? dice.between(0, 20'000) : 0));
      for (int d = 0; d < 3; ++d) {
        values.push_back(dice.one_in(30) ? dice.of({kNan, kInfinity, -kInfinity})
                                         : static_cast<double>(dice.between(0, 9)));
      }
    }
  }

  std::vector<double> values;
  std::vector<Position> times;
};

TEST(SkylineTrial, GeneratedPointsVerifyUnderEveryPattern) {
  for (std::int64_t turn = 0; const std::string pattern : support::kPatterns) {
    // Drawing a lap takes long under a sanitizer.
    if (++turn != 6 && support::kSanitized) continue;
    const Settings settings = small_trial(
        {{"pattern", pattern}, {"workers", pattern == "seq" ? 1 : 2}, {"sources", 3 - turn % 3}});
    EXPECT_EQ(failure_in(run_skyline(settings, {})), "") << pattern;
  }
}

TEST(SkylineTrial, AFileVerifiesUnderEveryPattern) {
  const File file;
  for (const std::string pattern : support::kPatterns) {
    for (Keys keys :
         {Keys{}, Keys{{"sources", 3}, {"window.lateness", 5000}, {"window.origin", 7}},
          Keys{{"window.by_time", false}, {"window.length", 60}, {"window.slide", 8}}}) {
      // The one key of count windows cannot come from two sources.
      const bool is_alone =
          pattern == "seq" || (pattern == "late_merge" && keys.contains("window.by_time"));
      keys.insert({{"pattern", pattern}, {"workers", is_alone ? 1 : 2}});
      const Report report = run_skyline(small_trial(keys), columns_of(file.values, file.times));
      EXPECT_EQ(failure_in(report), "") << pattern << " with " << keys.size() << " keys";
    }
  }
}

TEST(SkylineTrial, ReportsTheSizesOfWindowsAndPanes) {
  // No point dominates another, so a skyline has all the points of its pane or window.
  std::vector<double> values;
  for (int row = 0; row < 105; ++row) values.insert(values.end(), {1.0 * row, -1.0 * row, 0});
  const auto size = [&](const std::string& column, Keys keys) {
    keys.insert({{"time_step", 10}, {"window.length", 400}, {"window.slide", 100}});
    return run_skyline(small_trial(keys), columns_of(values, {})).columns.at(column);
  };
  using Value = Report::Value;
  EXPECT_EQ(size("skyline_points", {}), Value(40.0));
  EXPECT_EQ(size("pane_skyline_points", {{"window.origin", 30}}), Value(10.0));
  EXPECT_EQ(size("pane_skyline_points", {{"pattern", "win_farm.pane_farm"}, {"workers", 6}}),
            Value(20.0));
  EXPECT_EQ(size("pane_skyline_points", {{"window.by_time", false}}), Value(100.0));
  EXPECT_EQ(size("pane_skyline_points", {{"window.length", 2000}, {"window.slide", 2000}}),
            Value());
}

TEST(SkylineTrial, ATamperedSkylineFailsIt) {
  const File file;
  const auto failure_with = [&](void (*tamper)(Skyline&)) {
    const auto kernel = [tamper](std::span<const Point> points) {
      Skyline skyline = bskytree(points, 3);
      tamper(skyline);
      return skyline;
    };
    return failure_in(run_and_check_skyline(kernel, small_trial({}), columns_of(file.values, {})));
  };
  EXPECT_EQ(failure_with([](Skyline& skyline) { std::ranges::reverse(skyline); }), "");
  EXPECT_TRUE(contains(failure_with([](Skyline& skyline) { skyline.pop_back(); }), "points, but"));
  EXPECT_TRUE(contains(failure_with([](Skyline& skyline) { skyline[0].values[1] += 1e-9; }),
                       "other points"));
}

TEST(SkylineTrial, PassesRepeatEachWindowAndNoPane) {
  const File file;
  const auto calls = [&](const std::string& pattern, int passes) {
    std::atomic<std::int64_t> count = 0;
    const auto kernel = [&count](std::span<const Point> points) {
      ++count;
      return bskytree(points, 3);
    };
    const Settings settings = small_trial({{"pattern", pattern}, {"skyline.passes", passes}});
    EXPECT_EQ(failure_in(run_and_check_skyline(kernel, settings, columns_of(file.values, {}))), "");
    return count.load();
  };
  EXPECT_EQ(calls("win_farm", 3), 3 * calls("win_farm", 1));
  EXPECT_GT(calls("pane_farm", 3), calls("pane_farm", 1));
  EXPECT_LT(calls("pane_farm", 3), 3 * calls("pane_farm", 1));
}

TEST(SkylineTrial, RefusesWhatDescribesNoPoints) {
  const auto refusal = [](const Keys& keys, const std::vector<double>& values = {1, 2, 3}) {
    return support::message_of<std::invalid_argument>(
        [&] { return run_skyline(small_trial(keys), columns_of(values, {})); });
  };
  EXPECT_TRUE(contains(refusal({{"skyline.dimensions", 0}}), "skyline.dimensions"));
  EXPECT_TRUE(contains(refusal({{"skyline.dimensions", 9}}), "skyline.dimensions"));
  EXPECT_TRUE(contains(refusal({{"skyline.distribution", "normal"}}), "anticorrelated"));
  EXPECT_TRUE(contains(refusal({}, {1, 2, 3, 4}), "4 values"));
}

}  // namespace
}  // namespace headrace::detail
