#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trial/settings.hpp"

namespace headrace::detail {

/// A user's columns, with the values scaled by a power of two if their sums or squares would leave
/// the range of a double. That is exact, and spares the aggregates a test for each tuple.
class ScaledValues {
 public:
  /// Throws `std::invalid_argument` if no one scale suits all values.
  ScaledValues(const Columns& columns, std::span<const std::string> aggregates);
  ScaledValues(const ScaledValues&) = delete;
  ScaledValues& operator=(const ScaledValues&) = delete;

  [[nodiscard]] const Columns& columns() const noexcept { return columns_; }

  [[nodiscard]] std::vector<double> original_values(std::span<const double> scaled) const;
  [[nodiscard]] double original_result(std::string_view aggregate, double scaled) const;

 private:
  Columns columns_;
  int exponent_;
  std::vector<double> values_;
};

}  // namespace headrace::detail
