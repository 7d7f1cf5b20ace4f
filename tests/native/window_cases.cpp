#include "window_cases.hpp"

#include <algorithm>

#include "headrace/channel/doorbell.hpp"

namespace window_cases {
namespace {

using support::Dice;

void merge_ids(Ids& ids, const Ids& part) { ids.insert(ids.end(), part.begin(), part.end()); }

Ids joined(std::span<const Ids> parts) {
  Ids ids;
  for (const Ids& part : parts) merge_ids(ids, part);
  return ids;
}

template <class Windowed>
Job with_function(const Windowed& windows, std::int64_t form, const Hooks& hooks, Dice& dice) {
  const auto add = [&hooks](Ids& ids, const Row& row) {
    hooks.in_function(row);
    ids.push_back(row.id);
  };
  const auto ids_of = [add](std::span<const Row> rows) {
    Ids ids;
    for (const Row& row : rows) add(ids, row);
    return ids;
  };
  if (form == 0) return windows.whole(ids_of);
  if (form == 1) return windows.incremental(add);
  if (form == 2) return windows.two_stage(ids_of, merge_ids);
  if (form == 3) return windows.two_stage(add, joined);
  return windows.aggregate(add, merge_ids)
      .evaluation(dice.of({"auto", "auto", "whole", "incremental"}));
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
      .wait(dice.among(headrace::detail::wait_policies().names()))
      .ownership(dice.of({"wrapper", "shared_ptr", "copy"}))
      .allocator(dice.of({"slab", "malloc", "pool", "streamflow"}));
}

}  // namespace

Case::Case(Dice& dice)
    : by_time_(dice.one_in(2)),
      length_(dice.between(1, dice.of({4, 12, 40, 40, 600}))),
      slide_(dice.between(1 + length_ / 50, length_ > 40 ? 700 : dice.of({3, 12, 50}))),
      origin_(dice.between(-100, 100)),
      lateness_(dice.of({0, 0, 3, 30, 100'000})),
      partial_(dice.one_in(2)),
      sources_(dice.of<std::size_t>({1, 1, 2, 3})) {
  draw_rows(dice);
  const std::string pattern = dice.among(support::kPatterns);
  const bool one_stage = pattern == "seq" || pattern == "key_farm" || pattern == "win_farm" ||
                         (pattern == "late_merge" && !by_time_);
  form_ = dice.between(one_stage ? 0 : 2, 5);
  ordered_ = !dice.one_in(4);
  job_ = draw_options(draw_query(dice), pattern, dice).ordered(ordered_);
}

void Case::draw_rows(Dice& dice) {
  const std::int64_t keys = dice.of({1, 3, 20});
  const std::int64_t disorder = dice.of({0, 5, 60});
  const std::int64_t gap = dice.of({1, 4, 70});
  std::int64_t time = dice.between(-300, 300);
  rows_ = static_cast<int>(dice.between(0, dice.of({5, 400, 1500})));
  for (int id = rows_; id > 0; --id) {
    time += dice.between(0, gap);
    const Row row{static_cast<int>(dice.between(1, keys)), time - dice.between(0, disorder), id};
    const std::int64_t owner = by_time_ ? dice.between(0, 5) : row.key;
    sources_[static_cast<std::size_t>(owner) % sources_.size()].push_back(row);
  }
}

Job Case::draw_query(Dice& dice) const {
  const auto send = [this](headrace::Sender<Row>& out, std::size_t source) {
    for (const Row& row : sources_[source]) {
      hooks.in_source(out, row);
      out.send(row);
    }
  };
  const auto keyed = headrace::sources(sources_.size(), send).key_by(&Row::key);
  if (!by_time_) {
    return with_function(keyed.count_windows(length_, slide_).partial(partial_), form_, hooks,
                         dice);
  }
  return with_function(
      keyed.time_windows(&Row::time, length_, slide_).origin(origin_).lateness(lateness_), form_,
      hooks, dice);
}

Windows Case::expected(std::uint64_t& late) const {
  Windows windows;
  for (const std::vector<Row>& rows : sources_) {
    std::vector<Row> placed;
    std::map<int, std::int64_t> rows_of_key;
    std::int64_t latest = -1'000'000;
    for (const Row& row : rows) {
      latest = std::max(latest, row.time);
      if (by_time_ && row.time < latest - lateness_) continue;
      placed.push_back({row.key, by_time_ ? row.time : rows_of_key[row.key]++, row.id});
    }
    late += rows.size() - placed.size();
    // Ids fall as rows come, so this keeps ties in their order.
    std::ranges::sort(placed, {}, [](const Row& row) { return std::pair(row.time, -row.id); });
    for (const Row& row : placed) {
      for (std::int64_t start = row.time - length_ + 1; start <= row.time; ++start) {
        const bool exists = by_time_ ? (start - origin_) % slide_ == 0
                                     : start >= 0 && start % slide_ == 0 &&
                                           (partial_ || start + length_ <= rows_of_key[row.key]);
        if (exists) windows[{row.key, start}].push_back(row.id);
      }
    }
  }
  return windows;
}

// A function that is not split sees its rows in order, except for ties between sources.
void Case::forget_undefined_order(Windows& windows) const {
  if (form_ <= 1 && (!by_time_ || sources_.size() == 1)) return;
  for (auto& [window, ids] : windows) std::ranges::sort(ids);
}

std::string Case::description() const {
  return "windows " + std::to_string(length_) + "/" + std::to_string(slide_) +
         (by_time_ ? " of time\n" : " of rows\n") + job().plan();
}

void Case::check() const {
  std::uint64_t late = 0;
  Windows defined = expected(late);
  forget_undefined_order(defined);

  Windows actual;
  std::map<int, std::int64_t> last_start;
  const auto take = [&](const headrace::Result<int, Ids>& result) {
    hooks.in_sink();
    EXPECT_EQ(result.end, result.start + length_);
    EXPECT_TRUE(actual.insert({{result.key, result.start}, result.value}).second);
    const auto last = last_start.try_emplace(result.key, result.start).first;
    EXPECT_TRUE(std::exchange(last->second, result.start) <= result.start || !ordered_);
  };
  try {
    EXPECT_EQ(job().run(take).late_tuples, late);
  } catch (...) {
    forget_undefined_order(actual);
    EXPECT_TRUE(std::ranges::includes(defined, actual));
    throw;
  }
  forget_undefined_order(actual);
  EXPECT_EQ(actual, defined);
}

}  // namespace window_cases
