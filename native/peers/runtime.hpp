#pragma once

#include "workload.hpp"

namespace headrace::detail {

/// The workload that `settings` name, on the runtime that they name.
Workload workload_on_runtime(const Settings& settings);

/// Runs it, with its input in memory near the first source.
Report run_trial(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
