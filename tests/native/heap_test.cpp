#include <gtest/gtest.h>

#include <limits>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "headrace/platform/arguments.hpp"
#include "heap/heap_trial.hpp"
#include "heap/task_deque.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

constexpr std::int64_t kTuples = 10'007;

/// Small rounds of every workload, beneath `keys`.
Settings small(Keys keys) {
  keys.insert({{"allocator", std::string("malloc")},
               {"workers", 3},
               {"recycle.objects", 100},
               {"larson.objects", 200},
               {"larson.replacements", 200},
               {"consume.objects", 100},
               {"knary.depth", 4},
               {"knary.fanout", 3}});
  return Settings(keys);
}

std::int64_t count_in(const Report& report, const std::string& name) {
  return column<std::int64_t>(report, name);
}

/// Counts what really happens, and runs out of memory after `most` allocations.
class Ledger final : public Allocator {
 public:
  explicit Ledger(std::int64_t most = std::numeric_limits<std::int64_t>::max()) : most_(most) {}

  [[nodiscard]] std::size_t live() const { return live_.size(); }

  std::int64_t allocations = 0;
  std::int64_t remote_frees = 0;
  int allocating_threads = 0;

 private:
  struct Entry {
    std::size_t bytes;
    int thread;
  };

  /// Unlike a thread's id, this is never used again. It is 0 until the thread allocates.
  static int& this_thread() {
    thread_local int number = 0;
    return number;
  }

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    const std::scoped_lock lock(mutex_);
    if (allocations == most_) throw std::bad_alloc();
    ++allocations;
    if (this_thread() == 0) this_thread() = ++allocating_threads;
    void* block = ::operator new(bytes);
    live_[block] = {.bytes = bytes, .thread = this_thread()};
    return block;
  }

  void do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) override {
    const std::scoped_lock lock(mutex_);
    const Entry entry = live_.at(block);
    EXPECT_EQ(bytes, entry.bytes);
    remote_frees += entry.thread != this_thread() ? 1 : 0;
    live_.erase(block);
    ::operator delete(block);
  }

  [[nodiscard]] bool do_is_equal(const Allocator& other) const noexcept override {
    return this == &other;
  }

  std::int64_t most_;
  std::mutex mutex_;
  std::unordered_map<void*, Entry> live_;
};

/// Hands out blocks that start `stride` bytes apart, whatever their size, and never frees.
class Strided final : public Allocator {
 public:
  explicit Strided(std::size_t stride) : stride_(stride) {}

 private:
  void* do_allocate(std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    return memory_.data() + stride_ * count_++;
  }
  void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  [[nodiscard]] bool do_is_equal(const Allocator& other) const noexcept override {
    return this == &other;
  }

  std::size_t stride_;
  std::size_t count_ = 0;
  std::vector<std::byte> memory_{std::size_t{1} << 20};
};

class HeapWorkloads : public testing::TestWithParam<const HeapWorkload*> {
 protected:
  static const HeapWorkload& workload() { return *GetParam(); }

  static Report run(Keys keys, Allocator* substitute = nullptr) {
    return run_heap_trial(workload(), small(std::move(keys)), substitute);
  }
};

INSTANTIATE_TEST_SUITE_P(Each, HeapWorkloads,
                         testing::Values(&kRecycle, &kLarson, &kConsume, &kKnary),
                         [](const auto& test) { return std::string(test.param->name); });

TEST_P(HeapWorkloads, MakeExactlyTheirTuplesUnderEveryAllocator) {
  for (const std::string& allocator : allocator_names()) {
    if (&workload() == &kLarson && allocator == "slab") continue;
    for (const int workers : {1, 3}) {
      SCOPED_TRACE(allocator + " with " + std::to_string(workers));
      const Report report = run(
          {{"allocator", allocator}, {"workers", workers}, {"tuples", kTuples}, {"warmup", 0.002}});
      EXPECT_EQ(failure_of(report), "");
      EXPECT_EQ(count_in(report, "tuples_in"), kTuples);
      EXPECT_EQ(count_in(report, "allocations"), kTuples);
      EXPECT_GT(count_in(report, "warmup_tuples"), 0);
    }
  }
}

TEST_P(HeapWorkloads, RunWithFewerTuplesThanWorkers) {
  const Report report = run({{"tuples", 2}});
  EXPECT_EQ(failure_of(report), "");
  EXPECT_EQ(count_in(report, "tuples_in"), 2);
}

TEST_P(HeapWorkloads, EndByDurationAndFreeEverything) {
  Ledger ledger;
  const Report report = run({{"duration", 0.01}}, &ledger);
  EXPECT_EQ(failure_of(report), "");
  EXPECT_GT(count_in(report, "tuples_in"), 0);
  EXPECT_EQ(report.threads.size(), plan_heap_trial(workload(), small({})).threads().size());
  EXPECT_EQ(ledger.live(), 0U);
}

TEST_P(HeapWorkloads, ReportWhatTheAllocatorSaw) {
  Ledger ledger;
  const Report report = run({{"tuples", kTuples}}, &ledger);
  // Outside the clock, recycle allocates its checked round and larson fills its arrays. The trial's
  // own thread frees as many.
  const std::int64_t untimed = &workload() == &kRecycle ? 300 : &workload() == &kLarson ? 600 : 0;
  EXPECT_EQ(count_in(report, "allocations"), ledger.allocations - untimed);
  EXPECT_EQ(count_in(report, "remote_frees"), ledger.remote_frees - untimed);
}

TEST_P(HeapWorkloads, FailUnderAnAllocatorThatHandsOutOneBlockTwice) {
  Strided same_block(0);
  EXPECT_NE(failure_of(run({{"workers", 1}, {"tuples", 100}}, &same_block)), "");
}

TEST_P(HeapWorkloads, EndWithAnErrorAndNoLeakWhenMemoryRunsOut) {
  for (const std::int64_t most : {0, 150, 5'003}) {
    Ledger ledger(most);
    try {
      run({{"duration", 1000.0}}, &ledger);
      ADD_FAILURE() << "the trial ended well";
    } catch (const std::runtime_error& error) {
      EXPECT_NE(std::string(error.what()).find("ran out of memory"), std::string::npos);
    }
    EXPECT_EQ(ledger.live(), 0U);
  }
}

TEST_P(HeapWorkloads, RefuseWhatCannotFit) {
  EXPECT_THROW(run({{"free_bytes", 1000}}), Unsupported);
  EXPECT_THROW(run({{"allocator", std::string("static")}}), Unsupported);
  EXPECT_THROW(run({{"allocator", std::string("static")}, {"tuples", std::int64_t{1} << 50}}),
               Unsupported);
}

TEST(HeapChecks, SeeObjectsThatOverlapOnlyInPart) {
  for (const HeapWorkload* workload : {&kRecycle, &kLarson, &kKnary}) {
    Strided crowded(16);
    const Report report =
        run_heap_trial(*workload, small({{"workers", 1}, {"tuples", 100}}), &crowded);
    EXPECT_NE(failure_of(report), "") << workload->name;
  }
}

TEST(HeapChecks, SeeObjectsThatAreNotAligned) {
  Strided odd(1001);
  const Report report = run_heap_trial(kRecycle, small({{"workers", 1}, {"tuples", 100}}), &odd);
  EXPECT_EQ(failure_of(report), "an object is not aligned");
}

TEST(TaskDeque, GivesItsOwnerTheNewestAndAThiefTheOldest) {
  TaskDeque tasks(3);
  int object = 0;
  for (Mark mark = 1; mark <= 3; ++mark) tasks.push({&object, mark});
  EXPECT_EQ(tasks.steal().mark, 1U);
  EXPECT_EQ(tasks.pop().mark, 3U);
  EXPECT_EQ(tasks.pop().mark, 2U);
  EXPECT_EQ(tasks.pop().object, nullptr);
  EXPECT_EQ(tasks.steal().object, nullptr);
}

TEST(TaskDeque, GivesEachTaskToOneThread) {
  constexpr std::size_t kTasks = 60'000;
  TaskDeque tasks(3);
  std::vector<int> times_taken(kTasks);
  const auto take = [](TaskDeque::Task task) {
    if (task.object != nullptr) ++*static_cast<int*>(task.object);
    return task.object != nullptr;
  };
  {
    const auto steal = [&](const std::stop_token& done) {
      while (!done.stop_requested()) take(tasks.steal());
    };
    const std::jthread first_thief(steal);
    const std::jthread second_thief(steal);
    for (std::size_t task = 0; task < kTasks; ++task) {
      tasks.push({&times_taken[task], task});
      while (task % 3 == 2 && take(tasks.pop())) {
      }
    }
  }
  EXPECT_EQ(times_taken, std::vector<int>(kTasks, 1));
}

TEST(Larson, StartsAThreadForEachRoundAndMostlyFreesWhatOthersAllocated) {
  Ledger ledger;
  const Report report = run_heap_trial(kLarson, small({{"larson.rounds", 10}}), &ledger);
  EXPECT_EQ(ledger.allocating_threads, 3 * (1 + 10));
  EXPECT_GT(count_in(report, "remote_frees"), count_in(report, "allocations") / 2);
}

TEST(Larson, RefusesTheSlabAllocator) {
  EXPECT_THROW(plan_heap_trial(kLarson, small({{"allocator", std::string("slab")}})), Unsupported);
}

}  // namespace
}  // namespace headrace::detail
