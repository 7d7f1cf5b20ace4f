#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sum/input.hpp"
#include "trial/audit.hpp"

namespace headrace::detail {

/// What one source's first `tuples` tuples must give. It works from the definition of a window,
/// and shares no code with the engine.
class SumReference {
 public:
  SumReference(const Lap& lap, std::uint64_t tuples, const WindowSpec& window);

  void add_windows_to(WindowTally& tally) const;

  [[nodiscard]] std::uint64_t late_rows() const noexcept { return late_rows_; }

  /// The values of the window of `key` that ends with position `last`, in order.
  [[nodiscard]] std::vector<double> window(KeyId key, Position last) const;

 private:
  [[nodiscard]] std::uint64_t laps_with(std::size_t row) const noexcept;
  void add_count_windows(KeyId key, WindowTally& tally) const;
  void add_time_windows(KeyId key, WindowTally& tally) const;

  Lap lap_;
  std::uint64_t tuples_;
  WindowSpec spec_;
  std::uint64_t late_rows_ = 0;
  std::vector<std::vector<std::size_t>> rows_of_key_;  // in one lap; by time, if there is one
};

/// How `actual` differs from `aggregate` of `values`; empty if by no more than rounding.
std::string check_aggregate(std::string_view aggregate, std::vector<double> values, double actual);

}  // namespace headrace::detail
