#pragma once

#include "headrace/graph/run_options.hpp"
#include "trial/report.hpp"

namespace headrace::detail {

/// What a message costs its sender and its receiver, on one CPU and on two: a row for a small and
/// for a large one in each place. It takes about 30 ms. Empty if the process may use only one CPU.
///
/// Messages have the allocator and the ownership of `trial`. If that has one CPU, another joins it.
Report::Table measure_crossing(const RunOptions& trial);

}  // namespace headrace::detail
