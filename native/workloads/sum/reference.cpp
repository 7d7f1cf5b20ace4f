#include "sum/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

namespace headrace::detail {
namespace {

constexpr long double kTolerance = 1e-9L;

std::int64_t floor_divide(std::int64_t number, std::int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

struct Expected {
  long double value = std::numeric_limits<long double>::quiet_NaN();
  long double scale = 0;  // that of the terms, whose rounding depends on the order of additions
};

Expected expect(std::string_view aggregate, std::vector<double>& values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  const auto count = static_cast<long double>(values.size());
  long double sum = 0;
  long double magnitude = 0;
  for (const double value : values) {
    sum += value;
    magnitude += std::abs(value);
  }
  if (aggregate == "count") return {.value = count};
  if (aggregate == "sum") return {.value = sum, .scale = magnitude};
  if (values.empty()) return {};
  if (aggregate == "mean") return {.value = sum / count, .scale = magnitude / count};
  if (aggregate == "min") return {.value = std::ranges::min(values)};
  if (aggregate == "max") return {.value = std::ranges::max(values)};
  if (aggregate == "first") return {.value = values.front()};
  if (aggregate == "last") return {.value = values.back()};
  if (aggregate == "median") {
    std::ranges::sort(values);
    const long double lower = values[(values.size() - 1) / 2];
    const long double upper = values[values.size() / 2];
    return {.value = (lower + upper) / 2, .scale = std::abs(lower) + std::abs(upper)};
  }
  if (values.size() == 1) return {};
  const long double first = values.front();
  long double mean = 0;
  for (const double value : values) mean += (value - first) / count;
  long double variance = 0;
  for (const double value : values) {
    variance += (value - first - mean) * (value - first - mean) / (count - 1);
  }
  const long double spread = aggregate == "var" ? variance : std::sqrt(variance);
  return {.value = spread, .scale = spread};
}

}  // namespace

std::string check_aggregate(std::string_view aggregate, std::vector<double> values, double actual) {
  const Expected expected = expect(aggregate, values);
  const auto value = static_cast<double>(expected.value);
  if (actual == value || (std::isnan(actual) && std::isnan(value))) return "";
  if (std::isfinite(value) && std::abs(actual - value) <= kTolerance * expected.scale) return "";
  std::ostringstream text;
  text.precision(std::numeric_limits<double>::max_digits10);
  text << aggregate << " is " << actual << ", but the reference has " << value;
  return text.str();
}

SumReference::SumReference(const Lap& lap, std::uint64_t tuples, const WindowSpec& window)
    : lap_(lap), tuples_(tuples), spec_(window), rows_of_key_(lap.key_count) {
  // Every time of a lap is above all of the lap before, so the same rows are late in each.
  Position latest = std::numeric_limits<Position>::min();
  for (std::size_t row = 0; row < lap.values.size(); ++row) {
    if (!lap.times.empty()) {
      latest = std::max(latest, lap.times[row]);
      if (latest - lap.times[row] > window.lateness) {
        late_rows_ += laps_with(row);
        continue;
      }
    }
    rows_of_key_[lap.keys.empty() ? 0 : lap.keys[row]].push_back(row);
  }
  if (lap.times.empty()) return;
  for (std::vector<std::size_t>& rows : rows_of_key_) {
    std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(lap.times[row], row); });
  }
}

std::uint64_t SumReference::laps_with(std::size_t row) const noexcept {
  return tuples_ / lap_.values.size() + (row < tuples_ % lap_.values.size() ? 1 : 0);
}

void SumReference::add_windows_to(WindowTally& tally) const {
  for (KeyId key = 0; key < lap_.key_count; ++key) {
    if (rows_of_key_[key].empty()) continue;
    if (spec_.axis == Axis::rows) {
      add_count_windows(key, tally);
    } else {
      add_time_windows(key, tally);
    }
  }
}

void SumReference::add_count_windows(KeyId key, WindowTally& tally) const {
  Position rows = 0;
  for (const std::size_t row : rows_of_key_[key]) rows += static_cast<Position>(laps_with(row));
  for (Position end = spec_.length; end <= rows; end += spec_.slide) tally.add(key, end - 1);
}

void SumReference::add_time_windows(KeyId key, WindowTally& tally) const {
  const Position origin = spec_.origin % spec_.slide;
  Position next_start = std::numeric_limits<Position>::min();
  Position shift = 0;
  for (std::uint64_t first = 0; first < tuples_; first += lap_.values.size()) {
    for (const std::size_t row : rows_of_key_[key]) {
      if (first + row >= tuples_) continue;
      const Position time = lap_.times[row] + shift;
      if (time < next_start) continue;
      if (next_start <= time - spec_.length) {
        next_start =
            origin + (floor_divide(time - spec_.length - origin, spec_.slide) + 1) * spec_.slide;
      }
      for (; next_start <= time; next_start += spec_.slide)
        tally.add(key, next_start + spec_.length - 1);
    }
    shift += lap_.time_shift;
  }
}

std::vector<double> SumReference::window(KeyId key, Position last) const {
  const std::vector<std::size_t>& rows = rows_of_key_[key];
  const Position start = last + 1 - spec_.length;
  std::vector<double> values;
  if (spec_.axis == Axis::rows) {
    for (Position number = start; number <= last; ++number) {
      values.push_back(lap_.values[rows[static_cast<std::size_t>(number) % rows.size()]]);
    }
    return values;
  }
  const auto time_of = [this](std::size_t row) { return lap_.times[row]; };
  const Position first_lap = floor_divide(start - time_of(rows.back()), lap_.time_shift);
  const Position last_lap = std::min(floor_divide(last - time_of(rows.front()), lap_.time_shift),
                                     static_cast<Position>(laps_with(0)));
  for (Position lap = std::max<Position>(first_lap, 0); lap <= last_lap; ++lap) {
    const Position shift = lap * lap_.time_shift;
    for (auto row = std::ranges::lower_bound(rows, start - shift, {}, time_of);
         row != rows.end() && time_of(*row) <= last - shift; ++row) {
      if (static_cast<std::uint64_t>(lap) < laps_with(*row)) values.push_back(lap_.values[*row]);
    }
  }
  return values;
}

}  // namespace headrace::detail
