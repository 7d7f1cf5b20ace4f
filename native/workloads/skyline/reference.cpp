#include "skyline/reference.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

namespace headrace::detail {
namespace {

struct Ranked {
  double sum;
  const Point* point;
};

/// By sum, and by value where rounding makes sums equal.
std::vector<Ranked> dominators_first(std::span<const Point> points) {
  constexpr double kSummable = 1e300;  // opposite infinities would add up to NaN
  std::vector<Ranked> ranked;
  ranked.reserve(points.size());
  for (const Point& point : points) {
    double sum = 0;
    for (const double value : point.values) sum += std::clamp(value, -kSummable, kSummable);
    ranked.push_back({sum, &point});
  }
  std::ranges::sort(ranked, [](const Ranked& a, const Ranked& b) {
    return std::tie(a.sum, a.point->values) < std::tie(b.sum, b.point->values);
  });
  return ranked;
}

bool dominates(const Point& a, const Point& b) {
  unsigned larger = 0;
  for (std::size_t d = 0; d < kMostDimensions; ++d) larger += a.values[d] > b.values[d] ? 1 : 0;
  return larger == 0 && a.values != b.values;
}

/// The median of each dimension.
Point middle_of(std::span<const Point> points) {
  Point middle;
  std::vector<double> column(points.size());
  for (std::size_t d = 0; d < kMostDimensions; ++d) {
    std::ranges::transform(points, column.begin(),
                           [d](const Point& point) { return point.values[d]; });
    std::ranges::nth_element(column, column.begin() + std::ssize(column) / 2);
    middle.values[d] = column[column.size() / 2];
  }
  return middle;
}

}  // namespace

Skyline reference_skyline(std::span<const Point> points) {
  if (points.empty()) return {};
  // Candidates are kept by the dimensions in which they lie above the middle. One that does so
  // where a point does not cannot dominate that point.
  const Point middle = middle_of(points.first(std::min<std::size_t>(points.size(), 1000)));
  std::array<Skyline, 1U << kMostDimensions> candidates;
  Skyline skyline;
  for (const auto& [sum, point] : dominators_first(points)) {
    unsigned above = 0;
    for (std::size_t d = 0; d < kMostDimensions; ++d)
      above |= point->values[d] > middle.values[d] ? 1U << d : 0;
    const auto beats = [point = point](const Point& rival) { return dominates(rival, *point); };
    bool beaten = false;
    for (unsigned group = 0; group <= above && !beaten; ++group) {
      beaten = (group & ~above) == 0 && std::ranges::any_of(candidates[group], beats);
    }
    if (beaten) continue;
    candidates[above].push_back(*point);
    skyline.push_back(*point);
  }
  return skyline;
}

}  // namespace headrace::detail
