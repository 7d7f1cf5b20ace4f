#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "headrace/graph/batch.hpp"

namespace headrace::detail {

/// The lowest of several inputs' watermarks. All are looked at once for each rise of the lowest,
/// not for each one's watermark.
class LowestWatermark {
 public:
  explicit LowestWatermark(std::size_t inputs) : of_input_(inputs, lowest_), at_lowest_(inputs) {}

  [[nodiscard]] Position time() const noexcept { return lowest_; }

  /// Returns whether the lowest has risen.
  bool raise(std::size_t input, Position time) noexcept {
    if (time <= of_input_[input]) return false;
    if (std::exchange(of_input_[input], time) != lowest_ || --at_lowest_ != 0) return false;
    lowest_ = std::ranges::min(of_input_);
    at_lowest_ = static_cast<std::size_t>(std::ranges::count(of_input_, lowest_));
    return true;
  }

 private:
  Position lowest_ = std::numeric_limits<Position>::min();
  std::vector<Position> of_input_;
  std::size_t at_lowest_;
};

}  // namespace headrace::detail
