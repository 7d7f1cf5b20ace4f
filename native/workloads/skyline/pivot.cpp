#include "skyline/pivot.hpp"

#include <cstdint>

#include "skyline/unit_scale.hpp"

namespace headrace::detail {
namespace {

using Row = Dominance::Row;

// A tree this deep shows that the scale misleads, as it does for values that grow exponentially.
// Arbitrary points then split better.
constexpr std::size_t kDepthOfDoubt = 8;

constexpr std::size_t kScaleSamples = 64;

bool is_nowhere_larger(const Dominance& set, Row row, Row other) {
  return PortableLanes::at_most(set.points()[row], set.points()[other]) == kAllDimensions;
}

/// What dominates a point is at least as near, so only ties need a test.
Row nearest_to_diagonal(const Dominance& set, std::span<const Row> rows) {
  const UnitScale scale(set, rows, kScaleSamples);
  Row pivot = rows.front();
  double least = scale.worst(set.points()[pivot]);
  for (const Row row : rows) {
    const double worst = scale.worst(set.points()[row]);
    if (worst > least || (worst == least && !is_nowhere_larger(set, row, pivot))) continue;
    least = worst;
    pivot = row;
  }
  return pivot;
}

Row arbitrary(const Dominance& set, std::span<const Row> rows) {
  const std::uint64_t hash = (rows.size() + rows.front()) * 0x9E3779B97F4A7C15;
  Row pivot = rows[(hash >> 32) % rows.size()];
  // One pass is enough: what dominates the last pivot would have replaced any earlier one.
  for (const Row row : rows) {
    if (is_nowhere_larger(set, row, pivot)) pivot = row;
  }
  return pivot;
}

}  // namespace

Row balanced_pivot(const Dominance& set, std::span<const Row> rows, std::size_t depth) {
  return depth < kDepthOfDoubt ? nearest_to_diagonal(set, rows) : arbitrary(set, rows);
}

}  // namespace headrace::detail
