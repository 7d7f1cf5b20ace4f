// What a channel's receiver sees must not depend on whether rows came in slots or in messages,
// nor on its queue.

#include <tuple>

#include "allocator_support.hpp"
#include "headrace/graph/runner.hpp"
#include "tokens/chain.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

/// A row's value, key, key limit, position, stamp and size; a watermark has only a position.
using Seen = std::tuple<std::int64_t, KeyId, KeyId, Position, Nanos, std::size_t>;

class Recorder final : public Node {
 public:
  explicit Recorder(std::vector<Seen>& seen) : seen_(seen) {}

  void process(const Batch& batch) override {
    for (std::size_t row = 0; row < batch.size; ++row) {
      seen_.emplace_back(*static_cast<const std::int64_t*>(batch.tuple_at(row)), batch.key_at(row),
                         batch.key_limit, batch.positions != nullptr ? batch.positions[row] : -1,
                         batch.stamp_at(row).due, batch.type->size);
    }
  }

  void on_watermark(Position time, Stamp /*stamp*/) override {
    seen_.emplace_back(0, 0, 0, time, 0, 0);
  }

 private:
  std::vector<Seen>& seen_;
};

/// Sends rows of every form, in every way, with watermarks between them.
class Mixer final : public Node {
 public:
  explicit Mixer(Position batches) : batches_(batches) {}

  void generate() override {
    support::Dice dice(1);
    for (Position number = 0; number < batches_; ++number) {
      const auto size = static_cast<std::size_t>(dice.of({1, 1, 3, 40}));
      std::vector<std::int64_t> values;
      std::vector<std::array<std::int64_t, 2>> wide;
      std::vector<KeyId> keys;
      std::vector<Stamp> stamps;
      std::vector<RowIndex> chosen;
      for (RowIndex row = 0; row < size; ++row) {
        values.push_back(100 * number + row);
        wide.push_back({values.back(), 0});
        keys.push_back(static_cast<KeyId>(dice.between(0, 9)));
        stamps.push_back({.due = dice.between(0, 3), .sent = 1});
        if (dice.one_in(2)) chosen.push_back(row);
      }
      Batch batch{.keys = number % 8 < 3 ? keys.data() : nullptr,
                  .positions = dice.one_in(9) ? values.data() : nullptr,
                  .stamps = dice.one_in(9) ? stamps.data() : nullptr,
                  .key_limit = static_cast<KeyId>(10 + number / 5),
                  .stamp = {.due = dice.one_in(9) ? number : 0}};
      dice.one_in(9) ? batch.set_tuples(wide.data(), size) : batch.set_tuples(values.data(), size);
      dice.one_in(4) ? out().send_rows(batch, chosen) : out().send(batch);
      if (dice.one_in(5)) out().watermark(number, {});
    }
  }

 private:
  Position batches_;
};

Runner start(const RunOptions& options, Position batches, std::vector<Seen>& seen, bool fused) {
  Plan plan;
  const NodeId mixer = plan.add("mixer", 0);
  const NodeId recorder = plan.add("recorder", 1);
  plan[mixer].external = true;
  plan.pipeline({Block::of(mixer), Block::of(recorder)});
  if (fused) plan.fuse_into_senders(recorder);
  const auto make = [batches, &seen](std::size_t recipe) -> NodePtr {
    if (recipe == 0) return std::make_unique<Mixer>(batches);
    return std::make_unique<Recorder>(seen);
  };
  return {plan, make, options};
}

RunOptions singly(const std::string& allocator, const std::string& wait, std::size_t capacity) {
  RunOptions options;
  options.allocator = allocator;
  options.wait = wait;
  options.capacity = capacity;
  options.batch = 1;
  return options;
}

TEST(Slots, DeliverWhatADirectCallDoes) {
  for (const std::string& wait : wait_policies().names()) {
    for (const std::size_t capacity : {1, 5, 64, 1000}) {
      const auto batches = static_cast<Position>(wait.starts_with("backoff")
                                                     ? capacity / 2 + 1
                                                     : std::min<std::size_t>(20 * capacity, 300));
      std::vector<Seen> expected;
      start({}, batches, expected, true).join();
      for (const char* allocator : {"slots", "slab"}) {
        std::vector<Seen> seen;
        start(singly(allocator, wait, capacity), batches, seen, false).join();
        ASSERT_EQ(seen, expected) << allocator << " under " << wait << " at " << capacity;
      }
    }
  }
}

TEST(Slots, MessagesBetweenThemAreFreedWheneverTheGraphIsCancelled) {
  support::Dice dice(1);
  for (int round = 0; round < 50; ++round) {
    CountingUpstream messages;
    RunOptions options = singly("slots", dice.among(wait_policies().names()), dice.of({1, 5, 64}));
    options.external_resource = &messages;
    std::vector<Seen> seen;
    {
      const Runner runner = start(options, INT64_MAX, seen, false);
      while (messages.most_held == 0) std::this_thread::yield();
    }
    ASSERT_EQ(messages.held, 0U);
  }
}

RunOptions queued(const std::string& ownership, const std::string& wait, std::size_t capacity) {
  RunOptions options = singly("slab", wait, capacity);
  options.ownership = ownership;
  options.queue = "spsc";
  return options;
}

TEST(Queues, DeliverWhatADirectCallDoes) {
  for (const std::string& wait : wait_policies().names()) {
    for (const std::size_t capacity : {1, 5, 64}) {
      const auto batches =
          static_cast<Position>(wait.starts_with("backoff") ? capacity / 2 + 1 : 3 * capacity);
      std::vector<Seen> expected;
      start({}, batches, expected, true).join();
      for (const char* ownership : {"wrapper", "shared_ptr"}) {
        std::vector<Seen> seen;
        start(queued(ownership, wait, capacity), batches, seen, false).join();
        ASSERT_EQ(seen, expected) << ownership << " under " << wait << " at " << capacity;
      }
    }
  }
}

TEST(Queues, MessagesInThemAreFreedWheneverTheGraphIsCancelled) {
  support::Dice dice(1);
  for (int round = 0; round < 40; ++round) {
    CountingUpstream messages;
    RunOptions options = queued(round % 2 == 0 ? "wrapper" : "shared_ptr",
                                dice.among(wait_policies().names()), dice.of({1, 5, 64}));
    options.external_resource = &messages;
    std::vector<Seen> seen;
    {
      const Runner runner = start(options, INT64_MAX, seen, false);
      while (messages.most_held == 0) std::this_thread::yield();
    }
    ASSERT_EQ(messages.held, 0U);
  }
}

TEST(Queues, CarryBareTokensWithNoAllocation) {
  for (const char* wait : {"spin", "block", "adaptive"}) {
    for (const std::int64_t batch : {1, 700}) {
      const Report report = run_channel(Settings(Keys{{"channel.queue", "spsc"},
                                                      {"wait", wait},
                                                      {"batch", batch},
                                                      {"capacity", 30},
                                                      {"tuples", 2000 + 100 * batch}}),
                                        {});
      EXPECT_EQ(failure_of(report), "");
      EXPECT_EQ(column<std::int64_t>(report, "allocations"), 0);
      EXPECT_GT(column<std::int64_t>(report, "latency_samples"), 0);
    }
  }
}

TEST(Queues, TheBuiltInOneConforms) {
  const QueuePart& part = queues().find("spsc");
  EXPECT_EQ(check_conformance(part, KeyValues(part), [](const auto&) {}), "");
}

TEST(Slots, CarryAPipelineWithNoAllocation) {
  for (const std::int64_t capacity : {3, 4096}) {
    const Report report = run_pipeline(Settings(Keys{{"allocator", "slots"},
                                                     {"batch", 1},
                                                     {"capacity", capacity},
                                                     {"workers", 3},
                                                     {"tuples", 1000 + 20 * capacity}}),
                                       {});
    EXPECT_EQ(failure_of(report), "");
    EXPECT_EQ(column<std::int64_t>(report, "allocations"), 0);
    EXPECT_GT(column<std::int64_t>(report, "latency_samples"), 0);
  }
}

class Strider final : public Node {
 public:
  Strider(Position step, Position end) : step_(step), end_(end) {}

  void generate() override {
    for (Position time = 0; time <= end_; time += step_) {
      out().watermark(time, {});
      out().watermark(time, {});
    }
  }

 private:
  Position step_;
  Position end_;
};

TEST(Inlet, FollowsTheLowestOfManyWatermarksStepByStep) {
  constexpr Position kEnd = 600;
  Plan plan;
  std::vector<NodeId> tickers;
  for (const std::size_t step : {1, 2, 3, 6, 6, 3, 2, 1}) tickers.push_back(plan.add("tick", step));
  plan.pipeline({{tickers, tickers}, Block::of(plan.add("recorder", 0))});
  std::vector<Seen> seen;
  const auto make = [&](std::size_t step) -> NodePtr {
    if (step == 0) return std::make_unique<Recorder>(seen);
    return std::make_unique<Strider>(static_cast<Position>(step), kEnd);
  };
  Runner(plan, make, singly("slab", "adaptive", 16)).join();
  std::vector<Position> times;
  times.reserve(seen.size());
  for (const Seen& watermark : seen) times.push_back(std::get<3>(watermark));
  const auto is_no_step = [](Position from, Position to) { return to <= from || to > from + 6; };
  EXPECT_EQ(std::ranges::adjacent_find(times, is_no_step), times.end());
  ASSERT_FALSE(times.empty());
  EXPECT_EQ(times.front(), 0);
  EXPECT_EQ(times.back(), kEnd);
}

}  // namespace
}  // namespace headrace::detail
