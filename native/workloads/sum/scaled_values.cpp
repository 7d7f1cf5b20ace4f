#include "sum/scaled_values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>
#include <stdexcept>

namespace headrace::detail {
namespace {

// These leave room for 2^60 terms, and for the square of a difference in the last digit.
constexpr int kWidestExponentInSums = 960;
constexpr int kWidestExponentInSquares = 450;

std::vector<double> scaled_by(std::span<const double> values, int exponent) {
  std::vector<double> scaled(values.begin(), values.end());
  if (exponent == 0) return scaled;
  for (double& value : scaled) value = std::ldexp(value, exponent);
  return scaled;
}

/// The highest power of the values that `aggregate` adds up.
int power_in(std::string_view aggregate) {
  if (aggregate == "var" || aggregate == "std") return 2;
  return aggregate == "sum" || aggregate == "mean" ? 1 : 0;
}

int exponent_for(std::span<const double> values, std::string_view aggregate) {
  if (power_in(aggregate) == 0) return 0;
  const bool squares = power_in(aggregate) == 2;
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  if (most == 0) return 0;
  const int widest = squares ? kWidestExponentInSquares : kWidestExponentInSums;
  const int room = widest - std::ilogb(most);
  if (room >= 0) return squares && std::ilogb(least) < -widest ? room : 0;
  if (std::ilogb(least) + room >= -widest) return room;
  std::ostringstream text;
  text << "input.values has sizes from " << least << " to " << most << ", too wide a range for "
       << aggregate << " in a trial; remove the extreme rows, or use `headrace windows`";
  throw std::invalid_argument(text.str());
}

}  // namespace

ScaledValues::ScaledValues(const Columns& columns, std::span<const std::string> aggregates)
    : columns_(columns),
      exponent_(exponent_for(columns.get<double>("values"),
                             *std::ranges::max_element(aggregates, {}, power_in))) {
  if (exponent_ == 0) return;
  values_ = scaled_by(columns.get<double>("values"), exponent_);
  columns_.set("values", std::as_bytes(std::span(values_)));
}

std::vector<double> ScaledValues::original_values(std::span<const double> scaled) const {
  return scaled_by(scaled, -exponent_);
}

double ScaledValues::original_result(std::string_view aggregate, double scaled) const {
  if (exponent_ == 0 || aggregate == "count") return scaled;
  return std::ldexp(scaled, -exponent_ * (aggregate == "var" ? 2 : 1));
}

}  // namespace headrace::detail
