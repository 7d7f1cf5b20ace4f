#include "trial/turns.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <future>
#include <random>

#include "headrace/channel/doorbell.hpp"
#include "heap/heap_trial.hpp"
#include "sum/sum.hpp"
#include "tokens/multicast.hpp"
#include "tokens/ring.hpp"
#include "trial/twister.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

constexpr Nanos kBetweenTurns = 5 * kMillisecond;

/// A trial in turns of 2 ms, as the sweep sees it.
struct TrialInTurns {
  using Run = std::function<Report(const Settings&)>;

  /// The sweep ends after `most_turns`.
  TrialInTurns(const Run& run, Keys keys, std::size_t most_turns = SIZE_MAX) {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), 0);
    keys.insert({{"turn_socket", ends[1]}, {"turn", 0.002}, {"duration", 0.02}});
    const Nanos start = now();
    report = std::async(std::launch::async, [&run, keys, end = ends[1]] {
      const std::shared_ptr<void> closer(nullptr, [end](void*) { close(end); });
      return run(Settings(keys));
    });
    for (TurnRequest request{}; recv(ends[0], &request, sizeof request, 0) > 0;) {
      if (requests.size() == most_turns) break;
      requests.push_back(request);
      const Nanos cpu = Usage::so_far().cpu();
      sleep_for(kBetweenTurns);
      cpu_between_turns += Usage::so_far().cpu() - cpu;
      EXPECT_EQ(write(ends[0], "", 1), 1);
    }
    close(ends[0]);
    report.wait();
    unpaused = now() - start - (std::ssize(requests) * kBetweenTurns);
  }

  std::future<Report> report;
  std::vector<TurnRequest> requests;
  Nanos cpu_between_turns = 0;
  Nanos unpaused = 0;
};

TrialInTurns::Run generating(Report (*run)(const Settings&, const Columns&)) {
  return [run](const Settings& settings) { return run(settings, {}); };
}

void expect_right_in_turns(const TrialInTurns::Run& run, const Keys& keys) {
  TrialInTurns trial(run, keys);
  const Report report = trial.report.get();
  EXPECT_EQ(failure_of(report), "");
  EXPECT_EQ(trial.requests.front().done, 0);
  EXPECT_EQ(trial.requests.back().done, 1);
  EXPECT_TRUE(std::ranges::is_sorted(trial.requests, {}, &TurnRequest::done));
  if (trial.requests.size() > 2) {
    EXPECT_EQ(column<std::int64_t>(report, "turns"), std::ssize(trial.requests) - 1);
  }
  EXPECT_LT(trial.cpu_between_turns, std::ssize(trial.requests) * kBetweenTurns / 2);
  EXPECT_LT(column<double>(report, "wall_s"), to_seconds(trial.unpaused));
  for (const ThreadReport& thread : report.threads) {
    EXPECT_LT(thread.totals.busy + thread.totals.idle + thread.totals.blocked, trial.unpaused);
  }
}

TEST(Turns, ParkedThreadsUseNoCpuUnderAnyWaitPolicy) {
  for (const std::string& policy : wait_policies().names()) {
    if (wait_policies().find(policy).has("managed")) continue;
    SCOPED_TRACE(policy);
    expect_right_in_turns(generating(run_multicast),
                          {{"wait", policy}, {"workers", 2}, {"capacity", 16}});
  }
}

TEST(Turns, KeepResultsRightWithSeveralSourcesALoopOrNoGraph) {
  expect_right_in_turns(generating(run_sum),
                        {{"keys", 5}, {"sources", 2}, {"workers", 2}, {"batch", 16}});
  expect_right_in_turns(generating(run_ring), {{"batch", 1}, {"capacity", 16}});
  expect_right_in_turns([](const Settings& keys) { return run_heap_trial(kConsume, keys); },
                        {{"consume.objects", 100}});
}

TEST(Turns, ATrialWhoseSweepHasEndedWakesItsThreadsAndFails) {
  TrialInTurns trial(generating(run_multicast), {{"wait", std::string("spin")}}, 1);
  EXPECT_THROW(trial.report.get(), std::runtime_error);
}

constexpr Nanos kLeastTurn = 10 * kMillisecond;

TEST(TurnLength, GrowsWithTheUsualDrainAndNotWithOneStall) {
  TurnLength length(kLeastTurn);
  for (const Nanos drain : {10 * kMicrosecond, 4 * kMillisecond, 10 * kMicrosecond}) {
    length.add_drain(drain, kLeastTurn);
  }
  EXPECT_EQ(length.within(kSecond), kLeastTurn);
  for (int turn = 0; turn < 3; ++turn) length.add_drain(2 * kMillisecond, kLeastTurn);
  EXPECT_EQ(length.within(kSecond), 50 * kMillisecond);
  EXPECT_EQ(length.within(100 * kMillisecond), 100 * kMillisecond);
}

TEST(TurnLength, IsTheWholeTrialIfTheChannelsNeverFilled) {
  TurnLength length(kLeastTurn);
  length.add_drain(9 * kMillisecond, kLeastTurn);
  EXPECT_FALSE(length.fills_channels());
  EXPECT_EQ(length.within(60 * kSecond), 60 * kSecond);
}

TEST(TurnLength, GrowsUntilASlowStartIsNegligibleButNotForNoise) {
  const auto settled_length = [](Nanos lost) {
    TurnLength length(kLeastTurn);
    for (int turn = 0; turn < 50; ++turn) {
      const Nanos wall = length.within(60 * kSecond);
      const Nanos noise = (turn % 2 == 0 ? wall : -wall) / 100;
      length.add_speeds({.wall = wall,
                         .tuples = static_cast<std::uint64_t>(wall - lost + noise),
                         .settled_time = wall / 2,
                         .settled_tuples = static_cast<std::uint64_t>(wall / 2)});
    }
    return length.within(60 * kSecond);
  };
  EXPECT_EQ(settled_length(0), kLeastTurn);
  EXPECT_GT(settled_length(2 * kMillisecond), 80 * kMillisecond);
  EXPECT_LT(settled_length(2 * kMillisecond), 200 * kMillisecond);
}

TEST(TurnLength, AllowsForRefillingTheCacheAndTheHeap) {
  TurnLength length(kLeastTurn);
  length.allow_for_faults(1000);
  EXPECT_GT(length.within(kSecond), 5 * kLeastTurn);
  length.allow_for_faults(-3);
  length.allow_for_state(1 << 20);
  EXPECT_EQ(length.within(kSecond), kLeastTurn);
  length.allow_for_state(30 << 20);
  EXPECT_GT(length.within(kSecond), 100 * kMillisecond);
}

TEST(Twister, GivesTheNumbersOfTheStandardsEngine) {
  for (const std::uint64_t seed : {0ULL, 1ULL, ~0ULL}) {
    Twister ours(seed);
    std::mt19937_64 standard(seed);
    for (int draw = 0; draw < 1000; ++draw) ASSERT_EQ(ours(), standard());
  }
}

}  // namespace
}  // namespace headrace::detail
