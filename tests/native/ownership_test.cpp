#include <algorithm>
#include <array>
#include <atomic>
#include <headrace/headrace.hpp>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>
#include <vector>

#include "allocator_support.hpp"
#include "headrace/channel/doorbell.hpp"
#include "headrace/graph/draft.hpp"
#include "headrace/graph/runner.hpp"
#include "tokens/multicast.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

/// Fails on a free of anything that it did not give out, as it gave it out.
class Ledger final : public std::pmr::memory_resource {
 public:
  ~Ledger() override { EXPECT_EQ(live_.size(), 0U) << "messages were never freed"; }

  std::size_t allocations = 0;
  std::size_t remote_frees = 0;
  std::size_t largest = 0;
  std::size_t limit = SIZE_MAX;

 private:
  struct Entry {
    std::size_t bytes;
    std::size_t alignment;
    std::thread::id thread;
  };

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    const std::scoped_lock lock(mutex_);
    if (allocations == limit) throw std::bad_alloc();
    ++allocations;
    largest = std::max(largest, bytes);
    void* block = malloc_resource().allocate(bytes, alignment);
    live_[block] = {bytes, alignment, std::this_thread::get_id()};
    return block;
  }

  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    const std::scoped_lock lock(mutex_);
    const auto entry = live_.extract(block);
    ASSERT_TRUE(entry) << "freed twice";
    EXPECT_EQ(entry.mapped().bytes, bytes);
    EXPECT_EQ(entry.mapped().alignment, alignment);
    remote_frees += entry.mapped().thread != std::this_thread::get_id() ? 1 : 0;
    malloc_resource().deallocate(block, bytes, alignment);
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::mutex mutex_;
  std::map<void*, Entry> live_;
};

/// More aligned than a message's header, and counted by `life`.
struct alignas(128) Wide {
  std::shared_ptr<int> life;
  Position number = 0;
};

constexpr std::size_t kReceivers = 3;
constexpr std::size_t kRows = 3;

class Origin final : public Node {
 public:
  Origin(std::shared_ptr<int> life, Position batches) : life_(std::move(life)), batches_(batches) {}

  void generate() override {
    const std::array<LaneIndex, kReceivers> all{0, 1, 2};
    const std::array<KeyId, kRows> keys{7, 8, 9};
    for (Position number = 0; number < batches_; ++number) {
      const std::vector<Wide> tuples(kRows, {life_, number});
      const std::vector<Position> positions(kRows, number);
      Batch batch{.keys = keys.data(), .positions = positions.data(), .key_limit = 10};
      batch.set_tuples(tuples.data(), number % 2 == 0 ? 1 : kRows);
      out().multicast(batch, all);
    }
  }

 private:
  std::shared_ptr<int> life_;
  Position batches_;
};

class Receiver final : public Node {
 public:
  explicit Receiver(std::atomic<Position>& received) : received_(received) {}

  void process(const Batch& batch) override {
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(batch.tuples) % alignof(Wide), 0U);
    for (std::size_t row = 0; row < batch.size; ++row) {
      ASSERT_EQ(batch.tuples_as<Wide>()[row].number, next_);
      ASSERT_EQ(batch.positions[row], next_);
      ASSERT_EQ(batch.keys[row], 7 + row);
    }
    ++next_;
    ++received_;
  }

 private:
  std::atomic<Position>& received_;
  Position next_ = 0;
};

class Ownerships : public testing::TestWithParam<std::string> {
 protected:
  void TearDown() override { EXPECT_EQ(life.use_count(), 1) << "tuples were never destroyed"; }

  Runner start(Position batches, Ledger& ledger, const std::string& wait, std::size_t capacity) {
    Plan plan;
    const NodeId sender = plan.add("sender", 0);
    plan[sender].external = true;
    std::vector<NodeId> receivers(kReceivers);
    for (NodeId& receiver : receivers) receiver = plan.add("receiver", 1);
    plan.pipeline({Block::of(sender), {receivers, receivers}});
    RunOptions options;
    options.ownership = GetParam();
    options.external_resource = &ledger;
    options.wait = wait;
    options.capacity = capacity;
    received = 0;
    const auto make = [this, batches](std::size_t recipe) -> NodePtr {
      if (recipe == 0) return std::make_unique<Origin>(life, batches);
      return std::make_unique<Receiver>(received);
    };
    return {plan, make, options};
  }

  std::shared_ptr<int> life = std::make_shared<int>();
  std::atomic<Position> received{0};
};

INSTANTIATE_TEST_SUITE_P(Message, Ownerships, testing::Values("wrapper", "shared_ptr", "copy"),
                         [](const auto& ownership) { return ownership.param; });

TEST_P(Ownerships, EachIsOneAllocationThatAReceiverFreesOnce) {
  constexpr Position kBatches = 500;
  const std::size_t messages = kBatches * (GetParam() == "copy" ? kReceivers : 1);
  for (const std::string& wait : wait_policies().names()) {
    for (const std::size_t capacity : {3, 100}) {
      Ledger ledger;
      const ThreadTotals sender = start(kBatches, ledger, wait, capacity).join().front().totals;
      EXPECT_EQ(received, kBatches * kReceivers);
      EXPECT_EQ(ledger.allocations, messages);
      EXPECT_EQ(sender.allocations, ledger.allocations);
      EXPECT_EQ(sender.remote_frees, ledger.remote_frees);
    }
  }
}

TEST_P(Ownerships, EachIsFreedOnceWheneverTheGraphIsCancelled) {
  support::Dice dice(1);
  for (int round = 0; round < 100; ++round) {
    Ledger ledger;
    const Position cancel_after = dice.between(0, 60);
    Runner runner =
        start(INT64_MAX, ledger, dice.among(wait_policies().names()), dice.of({1, 5, 64}));
    while (received < cancel_after) std::this_thread::yield();
    runner.cancel();
  }
}

TEST_P(Ownerships, ATokenOf64BytesIsSmallEnoughForGlibcToFreeWithoutALock) {
  class Tokens final : public Node {
    void generate() override {
      const std::array<std::uint64_t, 8> token{};
      Batch batch;
      batch.set_tuples(&token, 1);
      out().send(batch);
    }
    void process(const Batch& /*batch*/) override {}
  };
  Plan plan;
  const NodeId sender = plan.add("sender", 0);
  plan[sender].external = true;
  plan.pipeline({Block::of(sender), Block::of(plan.add("receiver", 0))});
  Ledger ledger;
  RunOptions options;
  options.ownership = GetParam();
  options.external_resource = &ledger;
  Runner(plan, [](std::size_t /*recipe*/) { return std::make_unique<Tokens>(); }, options).join();
  EXPECT_GT(ledger.largest, 64U);
  EXPECT_LE(ledger.largest, 120U);
}

/// Sends `rows` of a draft that has room for more, and then abandons another.
class Drafter final : public Node {
 public:
  Drafter(const Batch& rows, std::size_t room) : rows_(rows), room_(room) {}

  void generate() override {
    Draft draft(out(), 0);
    const Draft::Columns columns = draft.begin(rows_, room_);
    std::copy_n(rows_.keys, rows_.size, columns.keys);
    if (rows_.positions != nullptr) std::copy_n(rows_.positions, rows_.size, columns.positions);
    rows_.type->copy(columns.tuples, rows_.tuples, rows_.size);
    draft.send(rows_.size);
    draft.begin(rows_, room_);
  }

  void process(const Batch& batch) override {
    const auto same = [&](const auto* ours, const auto* theirs) {
      return ours == nullptr ? theirs == nullptr : std::equal(ours, ours + rows_.size, theirs);
    };
    ASSERT_EQ(batch.size, rows_.size);
    EXPECT_TRUE(std::ranges::equal(batch.tuples_as<double>(), rows_.tuples_as<double>()));
    EXPECT_TRUE(same(rows_.keys, batch.keys));
    EXPECT_TRUE(same(rows_.positions, batch.positions));
    EXPECT_EQ(batch.stamp.due, rows_.stamp.due);
    ++batches;
  }

  static inline std::atomic<int> batches;

 private:
  Batch rows_;
  std::size_t room_;
};

TEST_P(Ownerships, ADraftKeepsItsColumnsAndIsFreedWithAllItsRoom) {
  const std::array<double, 3> values{1, 2, 3};
  const std::array<KeyId, 3> keys{4, 5, 6};
  const std::array<Position, 3> positions{7, 8, 9};
  for (unsigned mix = 0; mix < 32; ++mix) {
    Batch rows{.keys = keys.data(),
               .positions = (mix & 1U) != 0 ? positions.data() : nullptr,
               .stamp = (mix & 2U) != 0 ? Stamp{10, 11} : Stamp{}};
    rows.set_tuples(values.data(), values.size());
    Plan plan;
    const NodeId sender = plan.add("sender", 0);
    const NodeId receiver = plan.add("receiver", 0);
    plan[sender].external = true;
    plan.pipeline({Block::of(sender), Block::of(receiver)});
    const bool is_call = (mix & 4U) != 0;
    if (is_call) plan.fuse_into_senders(receiver);
    Ledger ledger;
    RunOptions options;
    options.ownership = GetParam();
    options.external_resource = &ledger;
    const auto make = [&](std::size_t /*recipe*/) {
      return std::make_unique<Drafter>(rows, rows.size + mix / 8);
    };
    Drafter::batches = 0;
    Runner(plan, make, options).join();
    EXPECT_EQ(Drafter::batches, 1);
    EXPECT_EQ(ledger.allocations, is_call ? 0U : 2U);
  }
}

TEST_P(Ownerships, ExhaustionStopsTheGraphWithBadAlloc) {
  Ledger ledger;
  ledger.limit = 50;
  EXPECT_THROW(start(1000, ledger, "adaptive", 8).join(), std::bad_alloc);
}

TEST_P(Ownerships, MulticastIsVerifiedUnderEveryAllocator) {
  support::Dice dice(2);
  for (const std::string& allocator : allocator_names()) {
    const std::int64_t workers = dice.between(2, 5);
    const std::int64_t group = dice.between(1, workers);
    const Report report = run_multicast(Settings(Keys{{"ownership", GetParam()},
                                                      {"allocator", allocator},
                                                      {"workers", workers},
                                                      {"multicast.group", group},
                                                      {"chain", dice.one_in(2)},
                                                      {"batch", dice.of<std::int64_t>({1, 7})},
                                                      {"tuples", 20'000}}),
                                        {});
    EXPECT_EQ(failure_of(report), "") << allocator;
    EXPECT_EQ(column<std::int64_t>(report, "results_out"), 20'000 * group);
  }
}

TEST(ExternalAllocator, ServesWhatEntersAndLeavesAPatternAndNothingInside) {
  std::vector<int> values(1000);
  std::iota(values.begin(), values.end(), 0);
  const auto job = from(values)
                       .count_windows(10)
                       .incremental([](int& sum, int value) { sum += value; })
                       .pattern("win_farm")
                       .workers(2)
                       .batch(1);
  for (const bool chain : {true, false}) {
    Ledger ledger;
    int total = 0;
    job.chain(chain).external_allocator(ledger).run([&](const auto& sum) { total += sum.value; });
    EXPECT_EQ(total, 999 * 1000 / 2);
    EXPECT_EQ(ledger.allocations, chain ? 0U : 1000U + 100U);
  }
  EXPECT_TRUE(support::contains(support::message_of<std::invalid_argument>([&] {
                                  return job.allocator("static").run([](const auto&) {});
                                }),
                                "StaticResource"));
}

}  // namespace
}  // namespace headrace::detail
