#include "skyline/panes.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "skyline/bskytree.hpp"

namespace headrace::detail {
namespace {

// Enough for a mean within about 1%.
constexpr std::size_t kMostPanes = 128;

/// A row, and its distance from the start of the lap: in time, or in rows that reach the windows.
struct PlacedRow {
  Position offset;
  std::size_t row;
};

Position pane_length(const WindowSpec& window, const PatternOptions& pattern) {
  const Position pane = std::gcd(window.length, window.slide);
  if (pattern.pattern != "win_farm.pane_farm") return pane;
  // gcd(length, workers * slide), without a product that could overflow.
  return pane * std::gcd(window.length / pane, static_cast<Position>(pattern.workers));
}

std::vector<PlacedRow> rows_in_order(const Lap& lap, Axis axis, Position earliest) {
  std::vector<PlacedRow> rows;
  rows.reserve(lap.rows());
  for (std::size_t row = 0; row < lap.rows(); ++row) {
    if (lap.key_of(row) == kFilteredOut) continue;
    rows.push_back({axis == Axis::time ? lap.times[row] - earliest : std::ssize(rows), row});
  }
  if (!std::ranges::is_sorted(rows, {}, &PlacedRow::offset)) {
    std::ranges::sort(rows, {}, &PlacedRow::offset);
  }
  return rows;
}

/// The rows of each pane from the offset `first` on that ends by `end`.
std::vector<std::span<const PlacedRow>> whole_panes(std::span<const PlacedRow> rows, Position first,
                                                    Position end, Position length) {
  std::vector<std::span<const PlacedRow>> panes;
  auto next = std::ranges::lower_bound(rows, first, {}, &PlacedRow::offset);
  while (next != rows.end()) {
    const Position start = next->offset - (next->offset - first) % length;
    if (length > end - start) break;
    const auto beyond = std::find_if(
        next, rows.end(), [&](const PlacedRow& row) { return row.offset - start >= length; });
    panes.emplace_back(next, beyond);
    next = beyond;
  }
  return panes;
}

}  // namespace

std::optional<double> mean_pane_skyline(const Lap& lap, std::size_t dimensions,
                                        const WindowSpec& window, const PatternOptions& pattern) {
  const Position length = pane_length(window, pattern);
  const Position earliest = std::ranges::min(lap.times);
  const std::vector<PlacedRow> rows = rows_in_order(lap, window.axis, earliest);
  const auto panes = window.axis == Axis::time
                         ? whole_panes(rows, Divisor(length).remainder(window.origin - earliest),
                                       lap.time_shift, length)
                         : whole_panes(rows, 0, std::ssize(rows), length);
  if (panes.empty()) return std::nullopt;

  const auto* points = reinterpret_cast<const Point*>(lap.tuples.data());
  const std::size_t samples = std::min(panes.size(), kMostPanes);
  std::size_t total = 0;
  std::vector<Point> pane;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    pane.clear();
    for (const PlacedRow& placed : panes[sample * panes.size() / samples]) {
      pane.push_back(points[placed.row]);
    }
    total += bskytree(pane, dimensions).size();
  }
  return static_cast<double>(total) / static_cast<double>(samples);
}

}  // namespace headrace::detail
