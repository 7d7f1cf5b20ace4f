#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "skyline/dominance.hpp"

namespace headrace::detail {

/// Maps each dimension of some points to about [0, 1]. Whatever the sample and the rounding, a
/// larger value never maps to a smaller one, nor any value to NaN.
class UnitScale {
 public:
  using Values = std::array<double, kMostDimensions>;

  UnitScale(const Dominance& set, std::span<const Dominance::Row> rows, std::size_t samples)
      : dimensions_(set.dimensions()) {
    const std::size_t stride = std::max<std::size_t>(rows.size() / samples, 1);
    for (std::size_t d = 0; d < dimensions_; ++d) {
      double low = std::numeric_limits<double>::max();
      double high = -low;
      for (std::size_t place = 0; place < rows.size(); place += stride) {
        const double value = set.points()[rows[place]].values[d];
        if (std::isinf(value)) continue;
        low = std::min(low, value);
        high = std::max(high, value);
      }
      const bool has_range = low < high && std::isnormal(1 / (high - low));
      lows_[d] = low <= high ? low : 0;
      factors_[d] = has_range ? 1 / (high - low) : 1;
    }
  }

  /// A value maps to `(value - low) * factor`.
  [[nodiscard]] const Values& lows() const noexcept { return lows_; }
  [[nodiscard]] const Values& factors() const noexcept { return factors_; }

  /// Small for a point that dominates many. Never NaN.
  [[nodiscard]] double sum(const Point& point) const noexcept {
    double sum = 0;
    for (std::size_t d = 0; d < dimensions_; ++d) sum += scaled(point, d);
    return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
  }

  /// Small for a point that is near both the best corner and the diagonal.
  [[nodiscard]] double worst(const Point& point) const noexcept {
    double worst = std::numeric_limits<double>::lowest();
    for (std::size_t d = 0; d < dimensions_; ++d) worst = std::max(worst, scaled(point, d));
    return worst;
  }

 private:
  [[nodiscard]] double scaled(const Point& point, std::size_t d) const noexcept {
    return (point.values[d] - lows_[d]) * factors_[d];
  }

  std::size_t dimensions_;
  Values lows_{};
  Values factors_{};
};

}  // namespace headrace::detail
