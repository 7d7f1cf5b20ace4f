#include "headrace/graph/runner.hpp"

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <tuple>

#include "headrace/channel/doorbell.hpp"
#include "headrace/platform/topology.hpp"
#include "support.hpp"

namespace headrace::detail {
namespace {

class Script final : public Node {
 public:
  using Step = std::function<void(Output&, const Batch&)>;
  explicit Script(Step step) : step_(std::move(step)) {}

  void generate() override { step_(out(), {}); }
  void process(const Batch& batch) override { step_(out(), batch); }

 private:
  Step step_;
};

/// A pipeline with a thread for each step.
Runner start(const std::vector<Script::Step>& steps, const RunOptions& options) {
  Plan plan;
  std::vector<Block> stages;
  stages.reserve(steps.size());
  for (std::size_t step = 0; step < steps.size(); ++step) {
    stages.push_back(Block::of(plan.add("step" + std::to_string(step), step)));
  }
  plan.pipeline(stages);
  return {plan, [steps](std::size_t step) { return std::make_unique<Script>(steps[step]); },
          options};
}

template <class T>
void send_one(Output& out, const T& tuple) {
  Batch batch;
  batch.set_tuples(&tuple, 1);
  out.send(batch);
}

RunOptions waiting_by(const std::string& policy) {
  RunOptions options;
  options.wait = policy;
  options.capacity = 2;
  return options;
}

TEST(Runner, CancelWakesEverySleeperAndFreesEveryMessage) {
  for (const std::string& policy : wait_policies().names()) {
    const auto tuple = std::make_shared<int>(1);
    const auto floods = [&](Output& out, const Batch&) {
      for (;;) send_one(out, tuple);
    };
    const auto sleeps = [](Output& out, const Batch&) { out.sleep_until(now() + 3600 * kSecond); };
    const auto starves = [](Output&, const Batch&) { FAIL(); };
    {
      Runner runner = start({floods, sleeps, starves}, waiting_by(policy));
      EXPECT_FALSE(runner.wait_until(now() + 20 * kMillisecond));
      runner.cancel();
      EXPECT_EQ(runner.join().size(), 3U);
    }
    EXPECT_EQ(tuple.use_count(), 1) << policy;
  }
}

TEST(Runner, AnExceptionInAnyNodeStopsAllAndReachesTheCaller) {
  for (const std::string& policy : wait_policies().names()) {
    for (std::size_t failing = 0; failing < 3; ++failing) {
      std::vector<Script::Step> steps = {[](Output& out, const Batch&) {
                                           for (;;) send_one(out, 1);
                                         },
                                         [](Output& out, const Batch& batch) { out.send(batch); },
                                         [](Output&, const Batch&) {}};
      steps[failing] = [](Output&, const Batch&) { throw std::domain_error("broken"); };
      EXPECT_THROW(start(steps, waiting_by(policy)).join(), std::domain_error);
    }
  }
}

TEST(Runner, TellsBusyTimeFromIdleAndBlockedTime) {
  const auto sends = [](Output& out, const Batch&) {
    for (int tuple = 0; tuple < 20; ++tuple) send_one(out, tuple);
  };
  const auto dawdles = [](Output& out, const Batch& batch) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    out.send(batch);
  };
  const auto threads =
      start({sends, dawdles, [](Output&, const Batch&) {}}, waiting_by("block")).join();
  EXPECT_GT(threads[0].totals.blocked, threads[0].totals.busy + threads[0].totals.idle);
  EXPECT_GT(threads[1].totals.busy, threads[1].totals.idle + threads[1].totals.blocked);
  EXPECT_GT(threads[2].totals.idle, threads[2].totals.busy + threads[2].totals.blocked);
}

TEST(Runner, ThreadsStayOnTheGivenCpuHoweverManyTheyAre) {
  RunOptions options;
  options.cpus = {allowed_cpus().back()};
  std::atomic<int> confined{0};
  const auto checks = [&](Output& out, const Batch&) {
    confined += allowed_cpus() == options.cpus ? 1 : 0;
    if (out.lanes() != 0) send_one(out, 1);
  };
  EXPECT_EQ(start({checks}, options).join()[0].pinned_cpu, options.cpus[0]);
  start({checks, checks, checks, checks}, options).join();
  EXPECT_EQ(confined, 5);
}

TEST(Runner, AManagerWaitsForItsReleaseAndJudgesNoPause) {
  if (physical_cores(allowed_cpus()) < 2) GTEST_SKIP() << "needs two cores";
  RunOptions options;
  options.wait = "managed";
  options.manager.held = true;
  options.manager.costs = BlockingCosts{};
  options.part_keys["managed.power_cap"] = 1e6;
  Event paused;
  Event resumed;
  const auto floods = [&](Output& out, const Batch&) {
    while (!paused.is_set()) send_one(out, 1);
    out.sleep_until(resumed);
    out.sleep_until(now() + 3600 * kSecond);
  };
  const auto dawdles = [](Output&, const Batch&) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  };
  Runner runner = start({floods, dawdles}, options);
  const auto comes_to = [&](std::size_t nonblocking, Nanos within) {
    for (const Nanos end = now() + within; now() < end;) {
      if (runner.nonblocking_channels() == nonblocking) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  };
  EXPECT_FALSE(comes_to(1, 50 * kMillisecond));
  runner.release_manager();
  ASSERT_TRUE(comes_to(1, 60 * kSecond));
  paused.set();
  EXPECT_FALSE(comes_to(0, 150 * kMillisecond));
  resumed.set();
  EXPECT_TRUE(comes_to(0, 60 * kSecond));
}

TEST(Runner, AMessageKeepsEveryMixOfColumns) {
  const std::vector<double> values = {1, 2, 3};
  const std::vector<KeyId> keys = {4, 5, 6};
  const std::vector<Position> positions = {7, 8, 9};
  const std::vector<Stamp> stamps = {{10, 11}, {}, {12, 13}};
  const auto rows_of = [](const Batch& batch) {
    std::vector<std::tuple<double, KeyId, Position, Nanos, Nanos>> rows;
    rows.reserve(batch.size);
    for (std::size_t row = 0; row < batch.size; ++row) {
      rows.emplace_back(batch.tuples_as<double>()[row], batch.key_at(row),
                        batch.positions != nullptr ? batch.positions[row] : -1,
                        batch.stamp_at(row).due, batch.stamp_at(row).sent);
    }
    return rows;
  };
  for (unsigned mix = 0; mix < 64; ++mix) {
    const auto has = [mix](unsigned bit) { return (mix >> bit & 1U) != 0; };
    Batch sent{.keys = has(0) ? keys.data() : nullptr,
               .positions = has(1) ? positions.data() : nullptr,
               .stamps = has(2) ? stamps.data() : nullptr,
               .key_limit = 7,
               .stamp = has(3) ? Stamp{14, 15} : Stamp{}};
    sent.set_tuples(values.data(), has(4) ? 3 : 1);
    RunOptions options;
    options.ownership = has(5) ? "shared_ptr" : "wrapper";
    decltype(rows_of(sent)) received;
    start({[&](Output& out, const Batch&) { out.send(sent); },
           [&](Output&, const Batch& batch) { received = rows_of(batch); }},
          options)
        .join();
    EXPECT_EQ(received, rows_of(sent)) << mix;
  }
}

TEST(Runner, NoMessageHoldsMoreThanABatch) {
  RunOptions options;
  options.batch = 4;
  const auto sends = [](Output& out, const Batch&) {
    const std::vector<int> tuples(10);
    Batch batch;
    batch.set_tuples(tuples.data(), tuples.size());
    out.send(batch);
  };
  std::vector<std::size_t> sizes;
  start({sends, [&](Output&, const Batch& batch) { sizes.push_back(batch.size); }}, options).join();
  EXPECT_EQ(sizes, (std::vector<std::size_t>{4, 4, 2}));
}

}  // namespace
}  // namespace headrace::detail
