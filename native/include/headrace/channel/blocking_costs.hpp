#pragma once

#include <span>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// How much longer a push and a pop take on an empty channel that blocks than on one that polls.
struct BlockingCosts {
  Nanos push = 0;
  Nanos pop = 0;
};

/// Measures them between the first two of `cpus`, in about a quarter of a second.
BlockingCosts measure_blocking_costs(std::span<const int> cpus);

}  // namespace headrace::detail
