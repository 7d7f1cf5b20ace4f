#pragma once

#include "workload.hpp"

namespace headrace::detail {

/// The workload that `settings` name, on Flink or on Storm.
Workload workload_on_jvm(const Settings& settings);

}  // namespace headrace::detail
