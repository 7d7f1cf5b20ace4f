#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "trial/settings.hpp"

namespace headrace::detail {

/// Bursts of tuples that come as a Poisson process. Its gaps are drawn beforehand and used over
/// and over, so the time of any burst is a look-up.
class RandomArrivals {
 public:
  static constexpr std::size_t kGaps = std::size_t{1} << 18;

  /// Null for `arrivals=even`. Throws `std::invalid_argument` for a value out of range.
  static std::shared_ptr<const RandomArrivals> of(const Settings& settings);

  RandomArrivals(std::uint64_t burst_size, std::uint64_t seed);

  /// Counting from 0.
  [[nodiscard]] std::uint64_t burst_of(std::uint64_t tuple) const noexcept {
    return tuple / burst_size_;
  }

  /// When `burst` comes, in mean gaps, if the wait for the first is the gap number `first_gap`.
  [[nodiscard]] double time_of(std::uint64_t burst, std::size_t first_gap) const noexcept {
    const std::uint64_t gap = first_gap + burst + 1;
    const std::uint64_t laps = gap / kGaps;
    return (static_cast<double>(laps) * sums_[kGaps]) + (sums_[gap % kGaps] - sums_[first_gap]);
  }

 private:
  std::uint64_t burst_size_;
  std::vector<double> sums_;  // of the gaps before each
};

}  // namespace headrace::detail
