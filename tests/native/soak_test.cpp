// Several random graphs at once, stalled and stopped at random. HEADRACE_SOAK_SECONDS makes it
// long.

#include <malloc.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <future>
#include <iostream>
#include <thread>

#include "headrace/pattern/window_plan.hpp"
#include "window_cases.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' name
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace {

using window_cases::Case;
using window_cases::Row;
using SoakClock = std::chrono::steady_clock;

constexpr int kGraphsAtOnce = 3;
constexpr int kFewestCases = 60;
constexpr auto kLongestCase = std::chrono::minutes(2);
constexpr std::int64_t kMiB = 1 << 20;

struct Planted : std::exception {};

struct SoakCounts {
  std::atomic<int> begun{0};
  std::atomic<int> whole{0};
  std::atomic<int> thrown{0};
  std::atomic<int> cancelled{0};
};

/// What a leak would make grow.
struct Holdings {
  static std::int64_t entries_of(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }

  static std::int64_t heap_in_use() {
    if (__sanitizer_get_current_allocated_bytes != nullptr) {
      return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
    }
    const auto info = mallinfo2();
    return static_cast<std::int64_t>(info.uordblks + info.hblkhd);
  }

  static std::int64_t resident() {
    malloc_trim(0);
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * sysconf(_SC_PAGESIZE);
  }

  std::int64_t files = entries_of("/proc/self/fd");
  std::int64_t heap_bytes = heap_in_use();
  std::int64_t resident_bytes = resident();
};

/// Pauses long enough for waiters to go to sleep, and for channels to fill.
void add_stalls(Case& test, support::Dice& dice) {
  const auto pause = std::chrono::microseconds(dice.of({1, 20, 200, 1500}));
  const std::int64_t every = 1 + test.rows() / dice.between(1, 8);
  if (dice.one_in(3)) {
    test.hooks.in_source = [=](headrace::Sender<Row>& out, const Row& row) {
      if (row.id % every != 0) return;
      out.flush();
      std::this_thread::sleep_for(pause);
    };
  }
  if (dice.one_in(4)) {
    test.hooks.in_sink = [=, results = 0]() mutable {
      if (++results % 97 == 1) std::this_thread::sleep_for(pause);
    };
  }
}

void plant_exception(Case& test, support::Dice& dice) {
  const std::int64_t at = dice.between(0, test.rows());
  const std::int64_t place = dice.between(0, 2);
  if (place == 0) {
    test.hooks.in_source = [at](headrace::Sender<Row>&, const Row& row) {
      if (row.id == at) throw Planted();
    };
  } else if (place == 1) {
    test.hooks.in_function = [at](const Row& row) {
      if (row.id == at) throw Planted();
    };
  } else {
    test.hooks.in_sink = [left = at / 8]() mutable {
      if (left-- == 0) throw Planted();
    };
  }
}

/// As a trial's timeout does. The builders have no call for it.
void cancel_from_outside(const Case& test, support::Dice& dice) {
  using namespace headrace::detail;
  struct Discard final : Node {
    void process(const Batch& /*batch*/) override {}
  };
  const Recipe& recipe = RecipeAccess::recipe_of(test.job());
  std::atomic<std::uint64_t> late_rows{0};
  KeyCoding keys;
  Query query = recipe.query_for(keys);
  query.late_rows = &late_rows;
  query.sink = [] { return std::make_unique<Discard>(); };
  const WindowPlan plan(query, recipe.pattern, recipe.run);
  Runner runner = plan.start();
  static_cast<void>(runner.wait_until(now() + dice.between(0, dice.of({1'000, 3'000'000}))));
  if (dice.one_in(2)) return;  // The destructor must do the same.
  runner.cancel();
  runner.join();
}

void soak_case(int seed, SoakCounts& counts) {
  support::Dice dice(seed);
  Case test(dice);
  SCOPED_TRACE("seed " + std::to_string(seed) + ", " + test.description());
  add_stalls(test, dice);
  if (dice.one_in(5)) {
    cancel_from_outside(test, dice);
    ++counts.cancelled;
    return;
  }
  if (dice.one_in(2)) plant_exception(test, dice);
  try {
    test.check();
    ++counts.whole;
  } catch (const Planted&) {
    ++counts.thrown;
  }
}

void soak_for(SoakClock::duration length, SoakCounts& counts) {
  const auto end = SoakClock::now() + length;
  const int fewest = counts.begun + kFewestCases;
  const auto run_cases = [&] {
    while ((counts.begun < fewest || SoakClock::now() < end) && !testing::Test::HasFailure()) {
      const int seed = counts.begun++;
      auto ended = std::async(std::launch::async, soak_case, seed, std::ref(counts));
      if (ended.wait_for(kLongestCase) == std::future_status::timeout) {
        std::cerr << "seed " << seed << " hangs\n";
        std::abort();
      }
      ended.get();
    }
  };
  std::array<std::jthread, kGraphsAtOnce> threads;
  for (std::jthread& thread : threads) thread = std::jthread(run_cases);
}

TEST(Soak, NoHangLeakOrWrongWindow) {
  const char* seconds = std::getenv("HEADRACE_SOAK_SECONDS");  // NOLINT(concurrency-mt-unsafe)
  const std::chrono::milliseconds length(seconds != nullptr ? std::stoll(seconds) * 1000 : 0);
  // Or glibc raises it, and keeps megabytes in each thread's arena that malloc_trim does not reach.
  mallopt(M_TRIM_THRESHOLD, 128 << 10);
  SoakCounts counts;
  soak_for(length / 10, counts);
  const Holdings early;
  soak_for(length - length / 10, counts);
  const Holdings late;

  std::cout << counts.whole << " graphs ran to their end, " << counts.thrown << " threw and "
            << counts.cancelled << " were cancelled. After the first tenth the heap grew by "
            << late.heap_bytes - early.heap_bytes << " bytes, and resident memory by "
            << late.resident_bytes - early.resident_bytes << ".\n";
  EXPECT_GT(std::min({counts.whole.load(), counts.thrown.load(), counts.cancelled.load()}), 0);
  EXPECT_EQ(late.files, early.files);
  EXPECT_LT(late.heap_bytes - early.heap_bytes, kMiB);
  // A short run is still warming up, and a sanitizer or QEMU keeps a record of every thread.
  if (seconds != nullptr && !support::kSanitized) {
    EXPECT_LT(late.resident_bytes - early.resident_bytes, 32 * kMiB);
  }
}

}  // namespace
