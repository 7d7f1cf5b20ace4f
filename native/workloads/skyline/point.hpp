#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace headrace::detail {

inline constexpr std::size_t kMostDimensions = 8;

/// One point dominates another if it is larger in no dimension and smaller in at least one.
struct Point {
  std::int64_t time = 0;

  /// Zero in the dimensions that are not used. No skyline function may be given a NaN.
  std::array<double, kMostDimensions> values{};

  auto operator<=>(const Point&) const = default;
};

/// The points of a set that no other dominates, in any order.
using Skyline = std::vector<Point>;

}  // namespace headrace::detail
