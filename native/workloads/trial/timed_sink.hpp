#pragma once

#include <functional>

#include "headrace/graph/node.hpp"
#include "trial/stretch.hpp"

namespace headrace::detail {

/// Gets each batch of results, timed or not, on the sink's thread.
using ResultTaker = std::function<void(const Batch&)>;

/// Follows `first` and each round after it: records latencies, and reads the meters at each drain.
NodePtr make_timed_sink(ResultTaker take, Round& first, Meters& meters);

}  // namespace headrace::detail
