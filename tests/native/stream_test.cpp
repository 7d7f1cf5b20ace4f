#include <atomic>
#include <future>
#include <headrace/headrace.hpp>
#include <list>
#include <numeric>
#include <set>
#include <tuple>

#include "headrace/meter/usage.hpp"
#include "support.hpp"

namespace {

using headrace::Sender;
using support::contains;
using support::kPatterns;

struct Event {
  std::string key;
  std::int64_t time;
  int value;
};

template <class Stream>
auto tumbling_sums(const Stream& events) {
  return events.key_by(&Event::key)
      .time_windows(&Event::time, 10)
      .aggregate([](int& sum, const Event& event) { sum += event.value; },
                 [](int& sum, int part) { sum += part; });
}

TEST(Stream, StagesRunInTheOrderGiven) {
  const std::list<std::string> lines = {"ab", "skip", "", "cab"};
  const auto job = headrace::from(lines)
                       .filter([](const std::string& line) { return line != "skip"; })
                       .flat_map([](const std::string& line) { return line; })
                       .map([](char letter) { return letter == 'a'; })
                       .count_windows(2, 1)
                       .whole([](std::span<const bool> pair) { return pair[0] || pair[1]; });
  for (const bool chain : {true, false}) {
    std::vector<bool> results;
    job.chain(chain).run([&](const auto& result) { results.push_back(result.value); });
    EXPECT_EQ(results, (std::vector{true, false, true, true}));
  }
}

TEST(Stream, AnIdleKeyOrWorkerHoldsNoWindowOpen) {
  using Sums = std::set<std::tuple<std::string, std::int64_t, int>>;
  for (const std::string pattern : kPatterns) {
    for (const std::size_t workers : {1, 2, 7}) {
      Sums sums;
      std::promise<void> two_came;
      // The input cannot end until two results are out.
      const auto events = headrace::source([&](Sender<Event>& out) {
        for (const Event& event : {Event{"a", 1, 1}, {"b", 2, 2}, {"b", 25, 4}}) out.send(event);
        out.flush();
        two_came.get_future().wait();
      });
      tumbling_sums(events).pattern(pattern).workers(workers).run([&](const auto& result) {
        sums.emplace(result.key, result.start, result.value);
        if (sums.size() == 2) two_came.set_value();
      });
      EXPECT_EQ(sums, (Sums{{"a", 0, 1}, {"b", 0, 2}, {"b", 20, 4}})) << pattern;
    }
  }
}

TEST(Stream, ACountWindowComesOutOnItsLastRow) {
  for (const std::string pattern : kPatterns) {
    std::promise<int> first;
    const auto numbers = headrace::source([&](Sender<int>& out) {
      for (int number = 1; number <= 6; ++number) out.send(number);
      out.flush();
      EXPECT_EQ(first.get_future().get(), 21);
    });
    const auto add = [](int& sum, int number) { sum += number; };
    numbers.count_windows(6, 2).aggregate(add, add).pattern(pattern).workers(4).run(
        [&](const auto& result) { first.set_value(result.value); });
  }
}

/// Returns the peak of memory so far, after a stream in which every row has a new key.
std::int64_t peak_after_new_keys(std::int64_t rows, std::size_t sources) {
  std::int64_t right = 0;
  headrace::sources(sources,
                    [=](Sender<std::int64_t>& out, std::size_t /*source*/) {
                      for (std::int64_t row = 0; row < rows; ++row) out.send(row);
                    })
      .key_by(std::identity{})
      .time_windows(std::identity{}, 10)
      .incremental([](std::int64_t& sum, std::int64_t row) { sum += row; })
      .workers(2)
      .capacity(4)
      .run([&](const auto& result) {
        right += result.value == result.key * static_cast<std::int64_t>(sources) &&
                 result.start == result.key / 10 * 10;
      });
  EXPECT_EQ(right, rows);
  return headrace::detail::peak_resident_bytes().value_or(0);
}

TEST(Stream, FinishedKeysAreForgotten) {
  headrace::detail::reset_peak_resident_bytes();
  const std::int64_t rows = support::kSanitized ? 20'000 : 1'000'000;
  const std::int64_t early_peak = peak_after_new_keys(rows, 1);
  const std::int64_t late_peak = peak_after_new_keys(10 * rows, 1);
  // Nine million more keys would take a gigabyte. Sanitizers keep freed memory to themselves.
  EXPECT_TRUE(support::kSanitized || late_peak - early_peak < (32 << 20)) << late_peak - early_peak;
}

TEST(Stream, SourcesThatShareKeysReuseIdsSafely) { peak_after_new_keys(100'000, 2); }

TEST(Stream, CountWindowsRefuseAKeyFromTwoSources) {
  const auto job = headrace::sources(2, [](Sender<int>& out, std::size_t) { out.send(7); })
                       .key_by(std::identity{})
                       .count_windows(2)
                       .incremental([](int& count, int) { ++count; });
  EXPECT_TRUE(contains(
      support::message_of<std::invalid_argument>([&] { return job.run([](const auto&) {}); }),
      "two sources"));
}

TEST(Stream, ATimeWhoseWindowsWouldOverflowIsAnError) {
  for (const std::int64_t time : {INT64_MIN, INT64_MAX}) {
    const std::vector<Event> events = {{"a", 0, 1}, {"a", time, 1}};
    EXPECT_THROW(tumbling_sums(headrace::from(events)).run([](const auto&) {}),
                 std::overflow_error);
  }
}

/// Counts its living copies, and is aligned beyond what malloc gives.
struct alignas(128) Tracked {
  static inline std::atomic<int> alive{0};

  Tracked() { born(); }
  Tracked(const Tracked& /*other*/) { born(); }
  Tracked& operator=(const Tracked&) = default;
  ~Tracked() { --alive; }

  void born() const {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(this) % alignof(Tracked), 0U);
    ++alive;
  }
};

TEST(Stream, AnExceptionEndsAnEndlessRunAndDestroysEveryTupleOnce) {
  support::Dice dice(3);
  for (int round = 0; round < 90; ++round) {
    std::atomic<std::int64_t> calls_left{dice.between(1, 500)};
    const auto fail_at_last = [&](std::span<const Tracked>) {
      if (--calls_left == 0) throw std::domain_error("enough");
      return Tracked();
    };
    const auto job = headrace::source([](Sender<Tracked>& out) {
                       for (;;) out.send({});
                     })
                         .count_windows(12, 3)
                         .two_stage(fail_at_last, fail_at_last)
                         .pattern(kPatterns.at(static_cast<std::size_t>(round) % kPatterns.size()))
                         .workers(3)
                         .fusion(dice.of({0, 2}))
                         .batch(dice.of<std::size_t>({1, 5}))
                         .capacity(2)
                         .allocator(dice.of({"slab", "malloc", "pool", "streamflow"}));
    EXPECT_THROW(job.run([](const auto&) {}), std::domain_error);
    ASSERT_EQ(Tracked::alive, 0) << job.plan();
  }
}

}  // namespace
