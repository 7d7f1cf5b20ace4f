#pragma once

#include <cstddef>
#include <functional>

#include "headrace/graph/node.hpp"
#include "trial/phase.hpp"

namespace headrace::detail {

/// Gets each batch of results, timed or not, on the sink's thread.
using ResultTaker = std::function<void(const Batch&)>;

/// Follows `first` and each round after it: records latencies, and reads the meters if it is the
/// last sink to run dry.
NodePtr make_timed_sink(std::size_t index, ResultTaker take, Round& first, Meters& meters);

}  // namespace headrace::detail
