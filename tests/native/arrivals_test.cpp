// When tuples are due.

#include "trial/arrivals.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "trial/timetable.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

class Arrivals : public testing::Test {
 protected:
  static constexpr Nanos kPeriod = 100 * kMicrosecond;

  /// Four rows that are not all in order, in laps of 40.
  static Lap lap() {
    static const std::vector<Position> times = {0, 20, 10, 30};
    Lap lap;
    lap.set_tuples(std::span(times));
    lap.set_times(times);
    return lap;
  }

  std::vector<Nanos> dues(const Keys& keys, std::uint64_t tuples, double place = 0) const {
    const auto random = RandomArrivals::of(Settings(keys));
    Timetable timetable{input, 0, kPeriod, 1};
    timetable.end_after(static_cast<Nanos>(tuples) * kPeriod, 0);
    if (random) timetable.scatter(*random, place);
    std::vector<Nanos> times(timetable.tuples);
    for (std::size_t tuple = 0; tuple < times.size(); ++tuple) times[tuple] = timetable.due(tuple);
    return times;
  }

  /// Whether the gaps are exponential with this mean, by Kolmogorov and Smirnov at a level of 0.1%.
  static bool is_poisson(const std::vector<Nanos>& times, double mean_gap) {
    std::vector<double> gaps;
    for (std::size_t next = 1; next < times.size(); ++next) {
      gaps.push_back(static_cast<double>(times[next] - times[next - 1]));
    }
    std::ranges::sort(gaps);
    const auto count = static_cast<double>(gaps.size());
    double distance = 0;
    for (std::size_t rank = 0; rank < gaps.size(); ++rank) {
      const double expected = 1 - std::exp(-gaps[rank] / mean_gap);
      distance = std::max(distance, std::abs(expected - (static_cast<double>(rank) / count)));
    }
    return distance * std::sqrt(count) < 1.95;
  }

  const Keys poisson = {{"arrivals", "poisson"}};
  const LoopedInput input{lap(), {.axis = Axis::time, .length = 10, .slide = 10}, 0};
};

TEST_F(Arrivals, PoissonGapsAreExponentialAndEvenOnesAreNot) {
  EXPECT_TRUE(is_poisson(dues(poisson, 20'000), kPeriod));
  EXPECT_FALSE(is_poisson(dues({}, 20'000), kPeriod));
}

TEST_F(Arrivals, CountsInEqualSpansVaryAsMuchAsTheirMean) {
  std::vector<double> counts(2000);
  for (const Nanos due : dues(poisson, 50 * counts.size())) ++counts.at(due / (50 * kPeriod));
  double variance = 0;
  for (const double count : counts) variance += (count - 50) * (count - 50) / 2000;
  EXPECT_NEAR(variance, 50, 5);
}

TEST_F(Arrivals, ChanceDoesNotChangeHowManyAreDueWithinTheDuration) {
  for (const std::uint64_t tuples : {0, 1, 7, 600'000}) {
    for (const Keys& keys : {poisson, Keys{{"arrivals", "bursts"}, {"burst.size", 100}}}) {
      const std::vector<Nanos> times = dues(keys, tuples, 0.9);
      ASSERT_EQ(times.size(), tuples);
      EXPECT_TRUE(std::ranges::is_sorted(times));
      EXPECT_TRUE(std::ranges::all_of(times, [&](Nanos due) {
        return due >= 0 && due <= static_cast<Nanos>(tuples) * kPeriod;
      }));
    }
  }
}

TEST_F(Arrivals, BurstsAreDueAtOnceAndComeAtRandom) {
  std::vector<Nanos> times = dues({{"arrivals", "bursts"}, {"burst.size", 20}}, 100'000);
  for (std::size_t first = 0; first < times.size(); first += 20) {
    ASSERT_EQ(times[first], times[first + 19]);
  }
  times.erase(std::ranges::unique(times).begin(), times.end());
  EXPECT_EQ(times.size(), 5000);
  EXPECT_TRUE(is_poisson(times, 20 * kPeriod));
}

TEST_F(Arrivals, TheSeedDecidesThem) {
  EXPECT_EQ(dues(poisson, 100), dues(poisson, 100));
  EXPECT_NE(dues(poisson, 100), dues({{"arrivals", "poisson"}, {"seed", 2}}, 100));
}

TEST_F(Arrivals, TwoSourcesTogetherAreOnePoissonProcess) {
  std::vector<Nanos> both;
  std::ranges::merge(dues(poisson, 10'000), dues(poisson, 10'000, 0.5), std::back_inserter(both));
  EXPECT_TRUE(is_poisson(both, kPeriod / 2.0));
}

TEST_F(Arrivals, AReplayReachesEachTimeAtItsOwnMomentInAnyLap) {
  const Timetable replay{input, 1, 0, 1.0 / 1024};
  EXPECT_EQ(replay.reaches(20), std::nullopt);
  for (Position time = 21; time < 200; ++time) {
    EXPECT_NEAR(replay.reaches(time).value_or(0), (time - 20) * 1024, 1) << time;
  }
}

TEST_F(Arrivals, AtARateEventTimeMovesEvenlyBetweenTuples) {
  const Timetable paced{input, 0, 1000, 1};
  EXPECT_EQ(paced.reaches(5), 1250);
  EXPECT_EQ(paced.reaches(20), 2000);
  EXPECT_EQ(paced.reaches(25), 3500);
  EXPECT_EQ(paced.reaches(40), 5000);
}

}  // namespace
}  // namespace headrace::detail
