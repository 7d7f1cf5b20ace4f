#include "summary_pool.hpp"

#include <algorithm>
#include <utility>

namespace headrace::detail {
namespace {

constexpr std::size_t kSummariesInPage = 256;

// With more of either, the values of the noted rows would leave the cache before they are read.
constexpr RowIndex kNoteLanes = 48;
constexpr RowIndex kLaneRows = 128;

/// A run of this many rows takes as long either way.
constexpr std::int64_t kRunThatPays = 40;
constexpr std::int64_t kMostGain = 4 * kRunThatPays * kNoteLanes;
constexpr std::size_t kRowsBetweenTries = std::size_t{1} << 18;

/// It lies in a block before the summary.
RowIndex& next_note_of(SummaryBlock* summary) noexcept {
  return *reinterpret_cast<RowIndex*>(summary - 1);
}

}  // namespace

SummaryPool::SummaryPool(const Summariser& summariser)
    : summariser_(summariser),
      notes_(std::make_unique_for_overwrite<RowNumber[]>(std::size_t{kNoteLanes} * kLaneRows)),
      owners_(kNoteLanes) {
  for (RowIndex lane = kNoteLanes; lane-- != 0;) free_lanes_.push_back(lane);
}

SummaryBlock* SummaryPool::make() {
  const auto of_no_rows = summariser_.of_no_rows();
  if (unused_.empty()) {
    const std::size_t stride = of_no_rows.size() + 1;
    pages_.push_back(std::make_unique<SummaryBlock[]>(kSummariesInPage * stride));
    for (std::size_t place = kSummariesInPage; place-- != 0;) {
      unused_.push_back(&pages_.back()[place * stride + 1]);
    }
  }
  SummaryBlock* const summary = unused_.back();
  unused_.pop_back();
  std::ranges::copy(of_no_rows, summary);
  return summary;
}

std::span<const SummaryBlock> SummaryPool::take(SummaryBlock* summary) {
  settle(summary);
  unused_.push_back(summary);
  return {summary, summariser_.of_no_rows().size()};
}

void SummaryPool::add(std::span<SummaryBlock* const> summaries, std::span<const RowNumber> rows) {
  if (std::cmp_greater(rows.size(), kRunThatPays) &&
      std::ranges::equal(summaries.subspan(1), summaries.first(rows.size() - 1))) {
    return summariser_.add(summaries.front(), rows, true);
  }
  if (gain_ < -kMostGain) {
    settle_all();
    gain_ = 0;
    rows_before_noting_ = kRowsBetweenTries;
  }
  if (rows_before_noting_ != 0) {
    rows_before_noting_ -= std::min(rows_before_noting_, rows.size());
    return summariser_.add_each(summaries.data(), rows);
  }
  RowNumber* const notes = notes_.get();
  const std::size_t count = rows.size();
#pragma GCC unroll 4
  for (std::size_t place = 0; place < count; ++place) {
    SummaryBlock* const summary = summaries[place];
    RowIndex next = next_note_of(summary);
    if (next % kLaneRows == 0) [[unlikely]] {  // it has a full lane, or none
      next = make_room(summary);
    }
    notes[next] = rows[place];
    next_note_of(summary) = next + 1;
  }
}

void SummaryPool::settle(SummaryBlock* summary) {
  const RowIndex end = std::exchange(next_note_of(summary), 0);
  if (end == 0) return;
  const RowIndex lane = (end - 1) / kLaneRows;
  const std::span run(notes_.get() + std::size_t{lane} * kLaneRows, notes_.get() + end);
  summariser_.add(summary, run, true);
  gain_ = std::min(gain_ + std::ssize(run) - kRunThatPays, kMostGain);
  owners_[lane] = nullptr;
  free_lanes_.push_back(lane);
}

[[gnu::noinline]] RowIndex SummaryPool::make_room(SummaryBlock* summary) {
  settle(summary);
  if (free_lanes_.empty()) settle_all();
  const RowIndex lane = free_lanes_.back();
  free_lanes_.pop_back();
  owners_[lane] = summary;
  return lane * kLaneRows;
}

void SummaryPool::settle_all() {
  for (SummaryBlock* const owner : owners_) {
    if (owner != nullptr) settle(owner);
  }
}

}  // namespace headrace::detail
