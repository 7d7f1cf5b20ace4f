#include "headrace/window/sliding_quantile.hpp"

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

Cell with_rows(double quantile, std::size_t rows) noexcept {
  Cell cell(quantile);
  cell.set_rows(static_cast<std::int64_t>(rows));
  return cell;
}

/// Where a quantile lies among `count` sorted values: `fraction` of the way from the last of the
/// lowest `below` to the next one.
struct QuantileCut {
  QuantileCut(std::size_t count, double level) noexcept {
    if (count == 0) return;
    const double place = static_cast<double>(static_cast<std::int64_t>(count) - 1) * level;
    const auto whole = static_cast<std::int64_t>(place);
    below = static_cast<std::size_t>(whole) + 1;
    fraction = place - static_cast<double>(whole);
  }

  [[nodiscard]] double between(double lower, double upper) const noexcept {
    if (fraction == 0.5) return std::midpoint(lower, upper);
    const double step = upper - lower;
    if (!std::isfinite(step)) return (1 - fraction) * lower + fraction * upper;
    // From the nearer value, as NumPy does.
    return fraction < 0.5 ? lower + step * fraction : upper - step * (1 - fraction);
  }

  std::size_t below = 0;
  double fraction = 0;
};

}  // namespace

Cell quantile_of(std::span<double> values, double level) {
  const auto first = values.begin();
  const auto end = std::remove_if(first, values.end(), [](double x) { return !is_present(x); });
  if (first == end) return with_rows(kMissing<double>, values.size());
  const QuantileCut cut(static_cast<std::size_t>(end - first), level);
  const auto lower = first + static_cast<std::ptrdiff_t>(cut.below) - 1;
  std::nth_element(first, lower, end);
  if (cut.fraction == 0) return with_rows(*lower, values.size());
  return with_rows(cut.between(*lower, *std::min_element(lower + 1, end)), values.size());
}

void SlidingQuantile::open(std::uint32_t overlap) {
  sort_new_rows();
  starts_.push(rows(), overlap);
}

Cell SlidingQuantile::close() {
  const std::size_t start = starts_.pop();
  const bool is_last = starts_.size() == 0;
  Cell result;
  if (is_last && live_runs_ == 0) {
    // No other window has these rows, so sorting them would not pay.
    result = quantile_of(from_row(start), level_);
    sorted_rows_ = rows();
  } else {
    sort_new_rows();
    balance();
    const QuantileCut cut(present_, level_);
    double quantile = present_ == 0 ? kMissing<double> : greatest_below();
    if (cut.fraction != 0) quantile = cut.between(quantile, least_above());
    result = with_rows(quantile, rows() - start);
  }
  drop_before(is_last ? rows() : starts_[0]);
  return result;
}

double SlidingQuantile::greatest_below() const noexcept {
  return value_of(matches_[1].below.strength);
}

double SlidingQuantile::least_above() const noexcept {
  return value_of(~matches_[1].above.strength);
}

void SlidingQuantile::sort_new_rows() {
  static const auto sort = vector_folds().sort;
  while (sorted_rows_ != rows()) {
    const auto run =
        from_row(sorted_rows_).first(std::min(rows() - sorted_rows_, VectorFolds::kMostSorted));
    const std::size_t size = run.size() == 1 && is_present(run[0]) ? 1 : sort(run);
    if (size != 0) add_run(sorted_rows_, run.first(size));
    sorted_rows_ += run.size();
  }
}

void SlidingQuantile::add_run(std::size_t first_row, std::span<const double> sorted) {
  if (live_runs_ == runs_.size()) grow();
  const std::size_t wanted = QuantileCut(present_ + sorted.size(), level_).below;
  std::size_t cut = wanted;
  if (present_ != 0) {
    const double border = below_ != 0 ? greatest_below() : least_above();
    cut = static_cast<std::size_t>(
        std::ranges::count_if(sorted, [border](double x) { return x < border; }));
    // Values on the border may go to either side, so they go where they are needed.
    while (cut < sorted.size() && sorted[cut] == border && below_ + cut < wanted) ++cut;
  }
  const std::size_t slot = (oldest_run_ + live_runs_++) & (runs_.size() - 1);
  runs_[slot] = {.first_row = first_row,
                 .size = static_cast<std::uint32_t>(sorted.size()),
                 .cut = static_cast<std::uint32_t>(cut)};
  present_ += sorted.size();
  below_ += cut;
  replay(slot);
}

void SlidingQuantile::drop_before(std::size_t row) {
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

void SlidingQuantile::grow() {
  std::ranges::rotate(runs_, runs_.begin() + static_cast<std::ptrdiff_t>(oldest_run_));
  oldest_run_ = 0;
  runs_.resize(std::max<std::size_t>(2 * runs_.size(), 2));
  matches_.assign(2 * runs_.size(), Match{});
  for (std::size_t slot = 0; slot < live_runs_; ++slot) replay(slot);
  // Or the runs to come would all be cut at the quantile of the very first.
  balance();
}

void SlidingQuantile::balance() noexcept {
  const std::size_t wanted = QuantileCut(present_, level_).below;
  for (; below_ < wanted; ++below_) {
    const std::size_t slot = matches_[1].above.slot;
    ++runs_[slot].cut;
    replay(slot);
  }
  for (; below_ > wanted; --below_) {
    const std::size_t slot = matches_[1].below.slot;
    --runs_[slot].cut;
    replay(slot);
  }
}

void SlidingQuantile::replay(std::size_t slot) noexcept {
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
