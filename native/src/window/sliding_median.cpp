#include "headrace/window/sliding_median.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "headrace/window/vector_folds.hpp"

namespace headrace::detail {
namespace {

/// Turns the bits of doubles into integers of the same order, and back. Integers have room for a
/// value below that of minus infinity.
std::int64_t in_order(std::int64_t bits) noexcept {
  return bits ^ static_cast<std::int64_t>(static_cast<std::uint64_t>(bits >> 63) >> 1);
}

std::int64_t strength_of(double value) noexcept {
  return in_order(std::bit_cast<std::int64_t>(value));
}

double value_of(std::int64_t strength) noexcept {
  return std::bit_cast<double>(in_order(strength));
}

/// Without a branch, which would be missed every other time.
template <class Contender>
void play(Contender& winner, const Contender& other) noexcept {
  const std::size_t loses = -static_cast<std::size_t>(other.strength > winner.strength);
  winner.slot ^= (winner.slot ^ other.slot) & loses;
  winner.strength = std::max(winner.strength, other.strength);
}

Cell with_rows(double median, std::size_t rows) noexcept {
  Cell cell(median);
  cell.set_rows(static_cast<std::int64_t>(rows));
  return cell;
}

}  // namespace

Cell median_of(std::span<double> values) {
  const auto first = values.begin();
  const auto end = std::remove_if(first, values.end(), [](double x) { return !is_present(x); });
  if (first == end) return with_rows(kMissing<double>, values.size());
  const auto upper = first + (end - first) / 2;
  std::nth_element(first, upper, end);
  const bool is_odd = (end - first) % 2 == 1;
  return with_rows(is_odd ? *upper : std::midpoint(*std::max_element(first, upper), *upper),
                   values.size());
}

void SlidingMedian::open(std::uint32_t overlap) {
  sort_new_rows();
  starts_.push(rows(), overlap);
}

Cell SlidingMedian::close() {
  const std::size_t start = starts_.pop();
  const bool is_last = starts_.size() == 0;
  Cell result;
  if (is_last && live_runs_ == 0) {
    // No other window has these rows, so sorting them would not pay.
    result = median_of(from_row(start));
    sorted_rows_ = rows();
  } else {
    sort_new_rows();
    balance();
    double median = present_ == 0 ? kMissing<double> : greatest_below();
    if (present_ != 0 && present_ % 2 == 0) median = std::midpoint(median, least_above());
    result = with_rows(median, rows() - start);
  }
  drop_before(is_last ? rows() : starts_[0]);
  return result;
}

double SlidingMedian::greatest_below() const noexcept {
  return value_of(matches_[1].below.strength);
}

double SlidingMedian::least_above() const noexcept { return value_of(~matches_[1].above.strength); }

void SlidingMedian::sort_new_rows() {
  static const auto sort = vector_folds().sort;
  while (sorted_rows_ != rows()) {
    const auto run =
        from_row(sorted_rows_).first(std::min(rows() - sorted_rows_, VectorFolds::kMostSorted));
    const std::size_t size = run.size() == 1 && is_present(run[0]) ? 1 : sort(run);
    if (size != 0) add_run(sorted_rows_, run.first(size));
    sorted_rows_ += run.size();
  }
}

void SlidingMedian::add_run(std::size_t first_row, std::span<const double> sorted) {
  if (live_runs_ == runs_.size()) grow();
  std::size_t cut = (sorted.size() + 1) / 2;
  if (present_ != 0) {
    const double border = below_ != 0 ? greatest_below() : least_above();
    cut = static_cast<std::size_t>(
        std::ranges::count_if(sorted, [border](double x) { return x < border; }));
    // Values on the border may go to either side, so they go where they are needed.
    const std::size_t half = (present_ + sorted.size() + 1) / 2;
    while (cut < sorted.size() && sorted[cut] == border && below_ + cut < half) ++cut;
  }
  const std::size_t slot = (oldest_run_ + live_runs_++) & (runs_.size() - 1);
  runs_[slot] = {.first_row = first_row,
                 .size = static_cast<std::uint32_t>(sorted.size()),
                 .cut = static_cast<std::uint32_t>(cut)};
  present_ += sorted.size();
  below_ += cut;
  replay(slot);
}

void SlidingMedian::drop_before(std::size_t row) {
  for (; live_runs_ != 0 && runs_[oldest_run_].first_row < row; --live_runs_) {
    Run& run = runs_[oldest_run_];
    present_ -= std::exchange(run.size, 0);
    below_ -= std::exchange(run.cut, 0);
    replay(oldest_run_);
    oldest_run_ = (oldest_run_ + 1) & (runs_.size() - 1);
  }
  // Waiting until half has expired moves each row about once.
  if (const std::size_t expired = row - dropped_rows_; 2 * expired >= values_.size()) {
    values_.erase(values_.begin(), values_.begin() + static_cast<std::ptrdiff_t>(expired));
    dropped_rows_ = row;
  }
}

void SlidingMedian::grow() {
  std::ranges::rotate(runs_, runs_.begin() + static_cast<std::ptrdiff_t>(oldest_run_));
  oldest_run_ = 0;
  runs_.resize(std::max<std::size_t>(2 * runs_.size(), 2));
  matches_.assign(2 * runs_.size(), Match{});
  for (std::size_t slot = 0; slot < live_runs_; ++slot) replay(slot);
  // Or the runs to come would all be cut at the median of the very first.
  balance();
}

void SlidingMedian::balance() noexcept {
  const std::size_t half = (present_ + 1) / 2;
  for (; below_ < half; ++below_) {
    const std::size_t slot = matches_[1].above.slot;
    ++runs_[slot].cut;
    replay(slot);
  }
  for (; below_ > half; --below_) {
    const std::size_t slot = matches_[1].below.slot;
    --runs_[slot].cut;
    replay(slot);
  }
}

void SlidingMedian::replay(std::size_t slot) noexcept {
  const Run run = runs_[slot];
  const std::size_t cut = run.first_row + run.cut - dropped_rows_;
  Contender below{.slot = slot};
  Contender above{.slot = slot};
  if (run.cut != 0) below.strength = strength_of(values_[cut - 1]);
  if (run.cut != run.size) above.strength = ~strength_of(values_[cut]);
  Match* const matches = matches_.data();
  for (std::size_t node = runs_.size() + slot; node != 1; node /= 2) {
    matches[node] = {.below = below, .above = above};
    play(below, matches[node ^ 1].below);
    play(above, matches[node ^ 1].above);
  }
  matches[1] = {.below = below, .above = above};
}

}  // namespace headrace::detail
