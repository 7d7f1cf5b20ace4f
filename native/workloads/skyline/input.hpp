#pragma once

#include <cstddef>
#include <vector>

#include "skyline/distributions.hpp"
#include "skyline/point.hpp"
#include "trial/generated.hpp"
#include "trial/lap.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// A second of 300,000 points, every 10 ms.
inline constexpr QueryDefaults kPointDefaults{
    .window = {.axis = Axis::time, .length = kSecond, .slide = 10 * kMillisecond},
    .time_step = 3333};

/// The keys that describe the points. Making one checks them.
struct PointOptions {
  explicit PointOptions(const Settings& settings);

  std::size_t dimensions;
  Distribution distribution;
  double nanos_per_tick;
  Generator generator;
};

bool is_comparable(const Point& point) noexcept;

/// The points of a trial: those of `columns`, or else generated ones.
class PointInput {
 public:
  PointInput(const Settings& settings, const Columns& columns);
  PointInput(const PointInput&) = delete;
  PointInput& operator=(const PointInput&) = delete;

  [[nodiscard]] const Lap& lap() const noexcept { return lap_; }

 private:
  /// A dimension in which more is better is negated, so that all are minimised.
  void read(const Columns& columns, std::size_t dimensions, const Settings& settings);

  std::vector<Point> points_;
  std::vector<Position> times_;
  std::vector<KeyId> keys_;
  Lap lap_;
};

}  // namespace headrace::detail
