#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "application/built_application.hpp"
#include "application/digest.hpp"

namespace headrace::detail {

/// What had come out of a trial's graph when it had drained after so many tuples.
struct Milestone {
  [[nodiscard]] std::uint64_t tuples() const {
    return std::reduce(tuples_of_source.begin(), tuples_of_source.end());
  }

  std::vector<std::uint64_t> tuples_of_source;
  Digest digest;
  bool ended = false;  ///< the input, which closed all windows
};

struct Agreement {
  std::uint64_t tuples = 0;  ///< whose results were compared
  std::string fault;         ///< empty if there was none
};

/// Sends the same tuples through the graph under `seq`. Once some result has been compared, it
/// stops before a milestone that it would not reach within `budget`.
Agreement compare_with_sequential_run(BuiltApplication& application,
                                      std::span<const Milestone> milestones, Nanos budget);

/// How a sequential run of the first `tuples` differs from the application's reference; empty if
/// it does not.
std::string compare_with_reference(BuiltApplication& application, std::uint64_t tuples);

/// How many rows of the first lap are dropped as late if one source sends them all.
std::uint64_t late_rows_of_a_lap(BuiltApplication& application);

}  // namespace headrace::detail
