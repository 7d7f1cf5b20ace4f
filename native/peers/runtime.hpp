#pragma once

#include "workload.hpp"

namespace headrace::detail {

/// The workload that `settings` name, on the runtime that they name.
Workload workload_on_runtime(const Settings& settings);

}  // namespace headrace::detail
