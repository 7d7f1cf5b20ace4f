// How a trial is paced and ended, whatever its workload.

#include <unistd.h>

#include "headrace/graph/stage_nodes.hpp"
#include "sum/sum.hpp"
#include "trial_support.hpp"
#include "ysb/ysb.hpp"

namespace headrace::detail {
namespace {

/// A trial of `sum` with one key, whose worker sleeps this long for every ten tuples.
Report run_slow(Keys keys, useconds_t microseconds) {
  keys.insert({{"keys", 1}, {"window.length", 10}, {"window.slide", 10}});
  const Settings settings(keys);
  Query query = sum_query(settings);
  query.function.single = [microseconds, fast = query.function.single](const WindowTask& task) {
    return combine(make_map<double>([microseconds, seen = 0](double value) mutable {
                     if (++seen % 10 == 0) usleep(microseconds);
                     return value;
                   }),
                   fast(task));
  };
  return run_and_check_sum(query, settings, {});
}

// The channel alone holds 65,536 tuples, which would take this worker half a minute.
TEST(Trial, ASlowKernelIsSentOnlyWhatItCanDoInTheDuration) {
  for (const Keys& keys : {Keys{{"duration", 0.2}}, Keys{{"duration", 0.2}, {"rate", 1'000'000}}}) {
    const Report report = run_slow(keys, 5000);
    EXPECT_EQ(failure_of(report), "");
    EXPECT_LT(column<std::int64_t>(report, "tuples_in"), 1000);
    EXPECT_GE(column<double>(report, "wall_s"), 0.18);
  }
}

TEST(Trial, ARateBeyondTheKernelIsNotKeptUp) {
  EXPECT_FALSE(column<bool>(run_slow({{"duration", 0.1}, {"rate", 50'000}}, 1000), "kept_up"));
}

TEST(Trial, TheSustainableRateIsBoundedByWhatTheKernelCanDo) {
  const Report report = run_slow({{"duration", 0.2}, {"sustainable", true}, {"batch", 1}}, 1000);
  ASSERT_EQ(failure_of(report), "");
  const auto low = column<double>(report, "sustainable_low_per_s");
  EXPECT_LT(low, 10'000 * 1.05);
  EXPECT_GT(column<double>(report, "sustainable_high_per_s"), low);
  EXPECT_NEAR(static_cast<double>(column<std::int64_t>(report, "tuples_in")), low * 0.2, 1);
}

TEST(Trial, ReplaySendsWhatIsDueByTheInputsOwnTimes) {
  // A burst of 900 rows within a second, then 100 rows an hour later.
  std::vector<Position> milliseconds(1000);
  for (Position row = 0; row < 1000; ++row) milliseconds[row] = row < 900 ? row : 3'600'000 + row;
  const std::vector<double> values(1000, 1.0);
  Columns columns;
  columns.set("times", std::as_bytes(std::span(milliseconds)));
  columns.set("values", std::as_bytes(std::span(values)));
  const Report report = run_sum(
      Settings(
          Keys{{"window.length", 10}, {"window.slide", 10}, {"tick_ns", 1e6}, {"speedup", 36'000}}),
      columns);
  EXPECT_EQ(failure_of(report), "");
  EXPECT_EQ(column<std::int64_t>(report, "results_out"), 100);
  EXPECT_GE(column<double>(report, "wall_s"), 0.1);
}

TEST(Trial, OneThatEndsBeforeAnyWindowSaysHowLongToRun) {
  const Report report = run_ysb(Settings(Keys{{"rate", 10'000},
                                              {"tuples", 50},
                                              {"window.length", 50 * kSecond},
                                              {"window.slide", 50 * kSecond}}),
                                {});
  EXPECT_TRUE(
      support::contains(failure_of(report), "1000001 tuples, which is about duration=100s"));
}

TEST(Trial, FillingDoesNotUseUpAWindowThatALongGapFollows) {
  const Keys keys = {{"window.by_time", true},
                     {"window.length", kMillisecond},
                     {"window.slide", 3600 * kSecond},
                     {"tuples", 2000}};
  EXPECT_EQ(failure_of(run_sum(Settings(keys), {})), "");
}

TEST(Ysb, IsVerifiedUnderEveryPattern) {
  support::Dice dice(1);
  for (const std::string pattern : support::kPatterns) {
    // Each run makes a million events, and the sanitizers see the other patterns under `sum`.
    if (support::kSanitized && pattern.find('.') != std::string::npos) continue;
    const std::int64_t campaigns = dice.of({1, 100});
    const Report report =
        run_ysb(Settings(Keys{{"pattern", pattern},
                              {"workers", 2},
                              {"keys", campaigns},
                              {"sources", dice.of({1, 2})},
                              {"chain", dice.one_in(2)},
                              {"evaluation", dice.of({"auto", "incremental", "whole"})},
                              {"tuples", 300'000}}),
                {});
    EXPECT_EQ(failure_of(report), "") << pattern;
    EXPECT_EQ(column<std::int64_t>(report, "results_out"), 3 * campaigns) << pattern;
  }
}

}  // namespace
}  // namespace headrace::detail
