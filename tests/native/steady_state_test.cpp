#include <gtest/gtest.h>
#include <unistd.h>

#include "headrace/meter/disturbance.hpp"
#include "heap/heap_trial.hpp"
#include "sum/sum.hpp"
#include "trial/warm_up.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

Reading busy_second(std::int64_t grown_bytes = 0) {
  Reading reading;
  reading.wall = reading.usage.user = kSecond;
  reading.first.time = now();
  reading.grown_bytes = grown_bytes;
  return reading;
}

WarmUp warm_up_with(std::int64_t free_bytes) {
  return WarmUp(Settings(Keys{{"free_bytes", static_cast<double>(free_bytes)}}));
}

bool is_steady(const WarmUp& warm_up) {
  Report report;
  warm_up.report(report, busy_second());
  return column<bool>(report, "steady");
}

TEST(WarmUp, GoesOnWhileMemoryGrowsOrSpeedRises) {
  WarmUp warm_up = warm_up_with(4096 * kMiB);
  for (const auto& [grown, tuples] : {std::pair{0, 100U}, {100, 100U}, {0, 200U}, {0, 300U}}) {
    warm_up.add_round(busy_second(grown * kMiB), tuples);
    EXPECT_TRUE(warm_up.goes_on());
  }
  warm_up.add_round(busy_second(), 310);
  EXPECT_FALSE(warm_up.goes_on());
  EXPECT_TRUE(is_steady(warm_up));
}

TEST(WarmUp, GivesUpOnALeakAndSaysSo) {
  WarmUp warm_up = warm_up_with(1000 * kMiB);
  int rounds = 0;
  for (; warm_up.goes_on(); ++rounds) warm_up.add_round(busy_second(100 * kMiB), 100);
  EXPECT_EQ(rounds, 5);
  EXPECT_FALSE(warm_up.takes_over(busy_second(100 * kMiB), 100));
  EXPECT_FALSE(is_steady(warm_up));
}

TEST(WarmUp, TakesOverATimedPartThatGrewButNoneThatWasOnlyFast) {
  WarmUp warm_up = warm_up_with(4096 * kMiB);
  while (warm_up.goes_on()) warm_up.add_round(busy_second(), 100);
  EXPECT_FALSE(warm_up.takes_over(busy_second(), 500));
  EXPECT_TRUE(warm_up.takes_over(busy_second(200 * kMiB), 100));
  EXPECT_FALSE(warm_up.takes_over(busy_second(), 100));
  EXPECT_TRUE(is_steady(warm_up));
}

TEST(WarmUp, LeavesEveryResultCheckedAndTheTimedPartWhole) {
  const Settings settings(Keys{{"warms_up", true},
                               {"free_bytes", 128.0 * kMiB},
                               {"keys", 5},
                               {"sources", 2},
                               {"tuples", 2000},
                               {"recycle.objects", 100}});
  for (const Report& report : {run_sum(settings, {}), run_heap_trial(kRecycle, settings)}) {
    EXPECT_EQ(failure_of(report), "");
    EXPECT_EQ(column<std::int64_t>(report, "tuples_in"), 2000);
    EXPECT_NO_THROW(column<bool>(report, "steady"));
  }
}

/// Times are in hundredths of the second that the trial takes.
struct Second {
  std::size_t cpus = 1;
  double needed = 1;
  int own = 0;
  int others = 0;
  int stolen = 0;
  int queued = 0;
  int stopped = 0;

  [[nodiscard]] double disturbance() const {
    const auto ticks = [](int hundredths) { return hundredths * sysconf(_SC_CLK_TCK) / 100; };
    constexpr Nanos kHundredth = kSecond / 100;
    return disturbance_of({.wall = kSecond,
                           .own = own * kHundredth,
                           .queued = queued * kHundredth,
                           .stopped = stopped * kHundredth,
                           .ticks = {.cpus = cpus,
                                     .total = ticks(100 * static_cast<int>(cpus)),
                                     .busy = ticks(own + others),
                                     .stolen = ticks(stolen)},
                           .needed = needed})
        .value_or(-1);
  }
};

TEST(Disturbance, CountsOtherProcessesStealAndStops) {
  EXPECT_NEAR((Second{.own = 50, .others = 50}.disturbance()), 0.5, 0.02);
  EXPECT_NEAR((Second{.own = 70, .stolen = 30}.disturbance()), 0.3, 0.02);
  EXPECT_NEAR((Second{.own = 60, .stopped = 40}.disturbance()), 0.4, 0.02);
  EXPECT_NEAR((Second{.cpus = 4, .needed = 4, .own = 350, .others = 50}.disturbance()), 0.125,
              0.02);
}

TEST(Disturbance, NeverCountsItsOwnThreads) {
  EXPECT_EQ((Second{.cpus = 2, .needed = 32, .own = 200, .queued = 3000}.disturbance()), 0);
}

TEST(Disturbance, LeavesOutCpusThatTheTrialCouldSpare) {
  EXPECT_EQ((Second{.cpus = 8, .own = 100, .others = 500}.disturbance()), 0);
  EXPECT_NEAR((Second{.cpus = 8, .own = 50, .others = 50, .queued = 50}.disturbance()), 0.5, 0.1);
}

TEST(Disturbance, IsUnknownForATrialOfOneTick) {
  EXPECT_FALSE(disturbance_of({.wall = kMillisecond, .ticks = {.cpus = 1, .total = 1, .busy = 1}}));
}

}  // namespace
}  // namespace headrace::detail
