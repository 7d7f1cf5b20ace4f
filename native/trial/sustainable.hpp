#pragma once

#include <optional>

#include "trial/driver.hpp"

namespace headrace::detail {

inline constexpr int kMostSearchSteps = 13;  ///< with the first, which is flat out

struct RateSearch {
  const Phase* best = nullptr;  ///< at `low`, or the last one tried if no rate was sustained
  std::optional<double> low;    ///< the highest rate that was sustained
  std::optional<double> high;   ///< the lowest above it that was not
};

/// Looks for the highest rate at which the backlog does not grow, trying each for `duration`.
RateSearch find_sustainable_rate(Driver& driver, Nanos duration, Pace pace);

}  // namespace headrace::detail
