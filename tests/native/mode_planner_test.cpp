#include "headrace/graph/mode_planner.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "support.hpp"

namespace headrace::detail {
namespace {

using Decisions = std::vector<ModeDecision>;
using enum ModeDecision::Kind;

constexpr BlockingCosts kCosts{.push = 27 * kMicrosecond, .pop = kMicrosecond};

/// A second in which each node was idle for a share of the time.
ManagerReadings second(const std::vector<double>& idle, std::size_t channels,
                       double throughput = 1e6, double watts = 100) {
  ManagerReadings readings{
      .interval = kSecond,
      .nodes = {},
      .messages = std::vector<std::uint64_t>(channels, static_cast<std::uint64_t>(throughput)),
      .throughput = throughput,
      .watts = watts};
  for (const double share : idle)
    readings.nodes.push_back(
        {.for_input = {static_cast<Nanos>(share * kSecond), 0}, .for_room = {}});
  return readings;
}

ModePlanner pipeline_of_three(PowerLimits limits = {}) {
  return {3, {{0, 1}, {1, 2}}, limits, kCosts};
}

const std::vector<double> kSlowMiddle = {0.5, 0, 0.5};

TEST(ModePlanner, ChangesNothingWhileTheSlowestNodeHasTimeToSpare) {
  EXPECT_EQ(pipeline_of_three().decide(second({0.5, 0.1, 0.5}, 2)), Decisions{});
}

TEST(ModePlanner, TimeSpentWaitingForRoomIsNotWork) {
  ManagerReadings readings = second({0, 0, 0}, 2);
  readings.nodes[0].for_room.time = readings.nodes[1].for_room.time = kSecond / 2;
  EXPECT_EQ(pipeline_of_three().decide(readings), (Decisions{{nonblocking, 1}}));
}

TEST(ModePlanner, FallingAsleepAndWakingAreNoTimeToSpare) {
  const auto decisions_after = [](std::uint64_t sleeps) {
    ManagerReadings readings = second({0.5, 0.2}, 1);
    readings.nodes[1].for_input.sleeps = sleeps;
    return ModePlanner(2, {{0, 1}}, {}, kCosts).decide(readings);
  };
  // Each takes 1 µs of the 0.2 s.
  EXPECT_EQ(decisions_after(140'000), Decisions{});
  EXPECT_EQ(decisions_after(160'000), (Decisions{{nonblocking, 0}}));
  EXPECT_EQ(decisions_after(900'000), (Decisions{{nonblocking, 0}}));
}

/// The source always has a tuple to send, and yet each thread mostly waits for the other to wake.
ManagerReadings taking_turns(double throughput, double watts) {
  ManagerReadings readings = second({0, 0.6}, 1, throughput, watts);
  readings.nodes[0].for_room.time = kSecond * 7 / 10;
  return readings;
}

TEST(ModePlanner, TriesTheBusiestNodeOfAGraphThatFallsBehindAlthoughAllWait) {
  ModePlanner planner(2, {{0, 1}}, {}, kCosts);
  EXPECT_EQ(planner.decide(taking_turns(1000, 100)), (Decisions{{trial, 0}}));
  EXPECT_EQ(planner.decide(taking_turns(2000, 150)), (Decisions{{keep, 0}}));
  EXPECT_EQ(planner.decide(taking_turns(2000, 150)), Decisions{});
  EXPECT_EQ(planner.decide(second({0.7, 0.6}, 1, 1000)), (Decisions{{blocking, 0}}));
}

TEST(ModePlanner, ANodeThatWaitsDoesNotPollForNothing) {
  ModePlanner planner(2, {{0, 1}}, {}, kCosts);
  planner.decide(taking_turns(1000, 100));
  EXPECT_EQ(planner.decide(taking_turns(1000, 150)), (Decisions{{roll_back, 0}}));
  EXPECT_EQ(planner.decide(taking_turns(1000, 100)), Decisions{});
}

TEST(ModePlanner, ALoopIsLimitedByItsBusiestNodeAlthoughAllWait) {
  ModePlanner planner(3, {{0, 1}, {1, 2}, {2, 0}}, {}, kCosts);
  EXPECT_EQ(planner.decide(second({0.8, 0.5, 0.7}, 3)), (Decisions{{trial, 0}, {trial, 1}}));
}

TEST(ModePlanner, SwitchesAtThePeakOfADayAndBackAtNight) {
  ModePlanner planner(2, {{0, 1}}, {}, kCosts);
  std::vector<bool> modes;
  for (const double rate : {1e4, 2e5, 4e5, 5e5, 6e5, 4e5, 2e5, 1e4}) {
    // A tuple is 1 µs of work, and a blocking receiver sleeps for each while it has the time.
    ManagerReadings readings = second({0.9, 1 - rate / 1e6}, 1, rate);
    const double sleeps = planner.is_nonblocking(0) ? 0 : std::min(rate, 1e6 - rate);
    readings.nodes[1].for_input.sleeps = static_cast<std::uint64_t>(sleeps);
    planner.decide(readings);
    modes.push_back(planner.is_nonblocking(0));
  }
  EXPECT_EQ(modes, (std::vector{false, false, false, true, true, true, true, false}));
}

TEST(ModePlanner, KeepsATrialThatCostsNoMorePowerThanItsGainAllows) {
  ModePlanner planner = pipeline_of_three();
  EXPECT_EQ(planner.decide(second(kSlowMiddle, 2)), (Decisions{{nonblocking, 0}, {trial, 1}}));
  EXPECT_EQ(planner.decide(second(kSlowMiddle, 2, 1.2e6, 119)), (Decisions{{keep, 1}}));
  EXPECT_EQ(planner.decide(second(kSlowMiddle, 2, 1.2e6, 119)), Decisions{});
}

TEST(ModePlanner, RollsBackOnlyTheOutputAndThenPauses) {
  ModePlanner planner = pipeline_of_three({.cap = {}, .pause_intervals = 3});
  planner.decide(second(kSlowMiddle, 2));
  EXPECT_EQ(planner.decide(second(kSlowMiddle, 2, 1.2e6, 121)), (Decisions{{roll_back, 1}}));
  EXPECT_TRUE(planner.is_nonblocking(0));
  EXPECT_FALSE(planner.is_nonblocking(1));
  for (int paused = 0; paused < 3; ++paused) {
    EXPECT_EQ(planner.decide(second(kSlowMiddle, 2)), Decisions{});
  }
  EXPECT_EQ(planner.decide(second(kSlowMiddle, 2)), (Decisions{{trial, 1}}));
}

TEST(ModePlanner, TheUserSetsThePriceOfThroughputOrACap) {
  const auto verdict = [](PowerLimits limits, double throughput, double watts) {
    ModePlanner planner = pipeline_of_three(limits);
    planner.decide(second(kSlowMiddle, 2));
    return planner.decide(second(kSlowMiddle, 2, throughput, watts)).at(0).kind;
  };
  EXPECT_EQ(verdict({.watts_per_throughput = 3, .cap = {}}, 1.1e6, 129), keep);
  EXPECT_EQ(verdict({.watts_per_throughput = 3, .cap = {}}, 1.1e6, 131), roll_back);
  EXPECT_EQ(verdict({}, 0.9e6, 99), keep);
  EXPECT_EQ(verdict({.cap = 150}, 1e6, 149), keep);
  EXPECT_EQ(verdict({.cap = 150}, 9e6, 151), roll_back);
}

TEST(ModePlanner, GoesOnWithTheNextSlowestNode) {
  ModePlanner planner(4, {{0, 1}, {1, 2}, {2, 3}}, {}, kCosts);
  EXPECT_EQ(planner.decide(second({0, 0.2, 0.1, 0.5}, 3)), (Decisions{{trial, 0}}));
  EXPECT_EQ(planner.decide(second({0.2, 0.2, 0, 0.5}, 3, 2e6)),
            (Decisions{{keep, 0}, {nonblocking, 1}, {trial, 2}}));
}

TEST(ModePlanner, BlocksAgainOnlyWhenBothEndsCanAbsorbTheCost) {
  const auto decisions_at = [](const std::vector<double>& idle, double rate) {
    ModePlanner planner(2, {{0, 1}}, {}, kCosts);
    planner.decide(second({0.5, 0}, 1));
    return planner.decide(second(idle, 1, rate));
  };
  // 20,000 pushes take 0.54 s more, and as many pops 0.02 s.
  EXPECT_EQ(decisions_at({0.55, 0.1}, 20'000), (Decisions{{blocking, 0}}));
  EXPECT_EQ(decisions_at({0.53, 0.9}, 20'000), Decisions{});
  EXPECT_EQ(decisions_at({0.99, 0.01}, 20'000), Decisions{});
  EXPECT_EQ(decisions_at({1, 1}, 0), (Decisions{{blocking, 0}}));
}

TEST(ModePlanner, LeavesABackEdgeAlone) {
  ModePlanner planner(3, {{0, 1}, {1, 2}, {2, 0}}, {}, kCosts);
  EXPECT_EQ(planner.decide(second({0.5, 0.5, 0}, 3)), (Decisions{{nonblocking, 1}}));
}

/// The channels at the slowest nodes of each path from `node` on, found by walking them all.
void walk(std::size_t node, const std::vector<ChannelEnds>& channels,
          const std::vector<double>& idle, std::vector<std::size_t>& path,
          std::set<std::size_t>& switched) {
  bool is_sink = true;
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    if (channels[channel].sender != node) continue;
    is_sink = false;
    path.push_back(channel);
    walk(channels[channel].receiver, channels, idle, path, switched);
    path.pop_back();
  }
  if (!is_sink) return;
  const auto least_idle_at = [&](std::size_t channel) {
    return std::min(idle[channels[channel].sender], idle[channels[channel].receiver]);
  };
  double least = 0.045;
  for (const std::size_t channel : path) least = std::min(least, least_idle_at(channel));
  for (const std::size_t channel : path) {
    if (least_idle_at(channel) == least) switched.insert(channel);
  }
}

TEST(ModePlanner, AgreesWithAWalkOfEveryPath) {
  for (int seed = 0; seed < 500; ++seed) {
    support::Dice dice(seed);
    std::vector<double> idle(static_cast<std::size_t>(dice.between(2, 8)));
    for (double& share : idle) share = dice.of({0.0, 0.01, 0.02, 0.3, 0.6});
    std::vector<ChannelEnds> channels;
    std::vector<std::size_t> path;
    std::set<std::size_t> expected;
    std::vector<std::size_t> sources;
    for (std::size_t receiver = 0; receiver < idle.size(); ++receiver) {
      const std::size_t before = channels.size();
      for (std::size_t sender = 0; sender < receiver; ++sender) {
        if (dice.one_in(3)) channels.push_back({sender, receiver});
      }
      if (channels.size() == before) sources.push_back(receiver);
    }
    for (const std::size_t source : sources) walk(source, channels, idle, path, expected);

    std::set<std::size_t> switched;
    ModePlanner planner(idle.size(), channels, {}, kCosts);
    for (const ModeDecision decision : planner.decide(second(idle, channels.size()))) {
      switched.insert(decision.channel);
    }
    ASSERT_EQ(switched, expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace headrace::detail
