#include "sum/naive_aggregate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

namespace headrace::detail {
namespace {

constexpr long double kTolerance = 1e-9L;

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

}  // namespace headrace::detail
