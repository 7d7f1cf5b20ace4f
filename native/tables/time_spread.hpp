#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "shared_work.hpp"

namespace headrace::detail {

struct TimeSpread {
  Position earliest;
  Position latest;
  std::uint64_t worst_lateness;
};

/// For each stripe of so many rows, the spread of all times up to its end.
std::vector<TimeSpread> running_spreads(std::span<const Position> times, std::size_t stripe,
                                        std::size_t threads, const Poll& poll);

}  // namespace headrace::detail
