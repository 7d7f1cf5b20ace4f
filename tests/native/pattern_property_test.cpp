// Holds every pattern and option to a naive statement of which rows each window has.

#include <algorithm>
#include <headrace/headrace.hpp>
#include <map>
#include <sstream>
#include <vector>

#include "headrace/channel/doorbell.hpp"
#include "support.hpp"

namespace {

using support::Dice;

struct Row {
  int key;
  std::int64_t time;
  int id;
};

using Ids = std::vector<int>;
using Windows = std::map<std::pair<int, std::int64_t>, Ids>;  // by key and start

struct Case {
  explicit Case(Dice& dice)
      : by_time(dice.one_in(2)),
        length(dice.between(1, dice.of({4, 12, 40, 40, 600}))),
        slide(dice.between(1 + length / 50, length > 40 ? 700 : dice.of({3, 12, 50}))),
        origin(dice.between(-100, 100)),
        lateness(dice.of({0, 0, 3, 30, 100'000})),
        partial(dice.one_in(2)),
        sources(dice.of<std::size_t>({1, 1, 2, 3})) {
    const std::int64_t keys = dice.of({1, 3, 20});
    const std::int64_t disorder = dice.of({0, 5, 60});
    const std::int64_t gap = dice.of({1, 4, 70});
    std::int64_t time = dice.between(-300, 300);
    for (int id = static_cast<int>(dice.between(0, dice.of({5, 400, 1500}))); id > 0; --id) {
      time += dice.between(0, gap);
      const Row row{static_cast<int>(dice.between(1, keys)), time - dice.between(0, disorder), id};
      const std::int64_t owner = by_time ? dice.between(0, 5) : row.key;
      sources[static_cast<std::size_t>(owner) % sources.size()].push_back(row);
    }
  }

  [[nodiscard]] Windows expected(std::uint64_t& late) const {
    Windows windows;
    for (const std::vector<Row>& rows : sources) {
      std::vector<Row> placed;
      std::map<int, std::int64_t> rows_of_key;
      std::int64_t latest = -1'000'000;
      for (const Row& row : rows) {
        latest = std::max(latest, row.time);
        if (by_time && row.time < latest - lateness) continue;
        placed.push_back({row.key, by_time ? row.time : rows_of_key[row.key]++, row.id});
      }
      late += rows.size() - placed.size();
      // Ids fall as rows come, so this keeps ties in their order.
      std::ranges::sort(placed, {}, [](const Row& row) { return std::pair(row.time, -row.id); });
      for (const Row& row : placed) {
        for (std::int64_t start = row.time - length + 1; start <= row.time; ++start) {
          const bool exists = by_time ? (start - origin) % slide == 0
                                      : start >= 0 && start % slide == 0 &&
                                            (partial || start + length <= rows_of_key[row.key]);
          if (exists) windows[{row.key, start}].push_back(row.id);
        }
      }
    }
    return windows;
  }

  bool by_time;
  std::int64_t length;
  std::int64_t slide;
  std::int64_t origin;
  std::int64_t lateness;
  bool partial;
  std::vector<std::vector<Row>> sources;
};

void add(Ids& ids, const Row& row) { ids.push_back(row.id); }
void merge(Ids& ids, const Ids& part) { ids.insert(ids.end(), part.begin(), part.end()); }

Ids ids_of(std::span<const Row> rows) {
  Ids ids;
  for (const Row& row : rows) add(ids, row);
  return ids;
}

Ids joined(std::span<const Ids> parts) {
  Ids ids;
  for (const Ids& part : parts) merge(ids, part);
  return ids;
}

using Job = headrace::Job<int, Ids>;

template <class Windowed>
Job with_function(const Windowed& windows, std::int64_t form, Dice& dice) {
  if (form == 0) return windows.whole(ids_of);
  if (form == 1) return windows.incremental(add);
  if (form == 2) return windows.two_stage(ids_of, merge);
  if (form == 3) return windows.two_stage(add, joined);
  return windows.aggregate(add, merge)
      .evaluation(dice.of({"auto", "auto", "whole", "incremental"}));
}

Job draw_job(const Case& test, std::int64_t form, Dice& dice) {
  const auto keyed = headrace::sources(test.sources.size(), [&test](headrace::Sender<Row>& out,
                                                                    std::size_t source) {
                       for (const Row& row : test.sources[source]) out.send(row);
                     }).key_by(&Row::key);
  if (!test.by_time) {
    return with_function(keyed.count_windows(test.length, test.slide).partial(test.partial), form,
                         dice);
  }
  return with_function(keyed.time_windows(&Row::time, test.length, test.slide)
                           .origin(test.origin)
                           .lateness(test.lateness),
                       form, dice);
}

Job draw_options(const Job& job, const std::string& pattern, Dice& dice) {
  const auto count = [&] { return dice.of<std::size_t>({1, 2, 3, 5}); };
  const bool has_outer_farm = pattern != "pane_farm" && pattern != "win_mapreduce";
  return job.pattern(pattern)
      .workers(has_outer_farm ? count() : 1)
      .first_workers(count())
      .second_workers(count())
      .fusion(dice.of({0, 1, 2}))
      .inner_fusion(dice.of({0, 1, 2}))
      .chain(!dice.one_in(3))
      .batch(dice.of<std::size_t>({1, 2, 7, 1024}))
      .capacity(dice.of<std::size_t>({1, 3, 64}))
      .wait(dice.among(headrace::detail::wait_policy_names()))
      .ownership(dice.of({"wrapper", "shared_ptr", "copy"}))
      .allocator(dice.of({"slab", "malloc", "pool", "streamflow"}));
}

void check(int seed) {
  Dice dice(seed);
  const Case test(dice);
  const std::string pattern = dice.among(support::kPatterns);
  const bool one_stage = pattern == "seq" || pattern == "key_farm" || pattern == "win_farm";
  const std::int64_t form = dice.between(one_stage ? 0 : 2, 5);
  const bool ordered = !dice.one_in(4);
  const Job job = draw_options(draw_job(test, form, dice), pattern, dice).ordered(ordered);
  SCOPED_TRACE(testing::Message() << "seed " << seed << ", windows " << test.length << "/"
                                  << test.slide << (test.by_time ? " of time\n" : " of rows\n")
                                  << job.plan());

  Windows actual;
  std::map<int, std::int64_t> last_start;
  bool in_order = true;
  const headrace::Summary summary = job.run([&](const headrace::Result<int, Ids>& result) {
    EXPECT_EQ(result.end, result.start + test.length);
    EXPECT_TRUE(actual.insert({{result.key, result.start}, result.value}).second);
    const auto last = last_start.try_emplace(result.key, result.start).first;
    in_order = in_order && std::exchange(last->second, result.start) <= result.start;
  });

  std::uint64_t late = 0;
  Windows expected = test.expected(late);
  // A function that is not split sees its rows in order, except for ties between sources.
  if (form > 1 || (test.by_time && test.sources.size() > 1)) {
    for (auto& [window, ids] : actual) std::ranges::sort(ids);
    for (auto& [window, ids] : expected) std::ranges::sort(ids);
  }
  EXPECT_EQ(actual, expected);
  EXPECT_EQ(summary.late_tuples, late);
  EXPECT_TRUE(in_order || !ordered);
}

TEST(Patterns, AgreeWithTheDefinitionOfAWindow) {
  const int cases = support::kSanitized ? 300 : 1000;
  for (int seed = 0; seed < cases && !HasFailure(); ++seed) check(seed);
}

}  // namespace
