#include "skyline/input.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "workload.hpp"

namespace headrace::detail {

PointOptions::PointOptions(const Settings& settings)
    : dimensions(WorkloadKeys(settings, "skyline").count("dimensions")),
      distribution(distribution_named(WorkloadKeys(settings, "skyline").choice("distribution"))),
      nanos_per_tick(settings.get("tick_ns", 1.0)),
      generator(settings, kPointDefaults) {
  if (!std::isnormal(nanos_per_tick) || nanos_per_tick < 0) {
    throw std::invalid_argument("tick_ns must be more than 0");
  }
}

bool is_comparable(const Point& point) noexcept {
  return std::ranges::none_of(point.values, [](double value) { return std::isnan(value); });
}

PointInput::PointInput(const Settings& settings, const Columns& columns) {
  PointOptions options(settings);
  if (columns.empty()) {
    points_ = draw_points(options.generator.rows(), options.dimensions, options.distribution,
                          options.generator.random);
    times_ = options.generator.times();
  } else {
    read(columns, options.dimensions, settings);
  }
  for (std::size_t row = 0; row < points_.size(); ++row) points_[row].time = times_[row];

  lap_.set_tuples<Point>(points_);
  lap_.set_times(times_);
  lap_.keys = keys_;
  lap_.time_offset = offsetof(Point, time);
  lap_.nanos_per_tick = options.nanos_per_tick;
}

void PointInput::read(const Columns& columns, std::size_t dimensions, const Settings& settings) {
  const Position time_step = settings.get("time_step", kPointDefaults.time_step);
  const auto maximized = settings.get("skyline.maximize", std::vector<int>());
  const auto values = columns.get<double>("values");
  const auto times = columns.get<Position>("times");
  const std::size_t rows = values.size() / dimensions;
  if (rows == 0 || values.size() % dimensions != 0 || (!times.empty() && times.size() != rows)) {
    throw std::invalid_argument(
        "the input has " + std::to_string(values.size()) + " values and " +
        std::to_string(times.size()) +
        " times, which are not rows of skyline.dimensions=" + std::to_string(dimensions));
  }
  points_.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    std::ranges::copy(values.subspan(row * dimensions, dimensions), points_[row].values.begin());
    for (const int dimension : maximized) points_[row].values.at(dimension) *= -1;
    times_.push_back(times.empty() ? static_cast<Position>(row) * time_step : times[row]);
    keys_.push_back(is_comparable(points_[row]) ? 0 : kFilteredOut);
  }
}

}  // namespace headrace::detail
