#pragma once

#include "workload.hpp"

namespace headrace::detail {

/// The throughput benchmark of Torquati et al. (2019), section 4.1: tokens go through stages that
/// each work on them, and back to the thread that sent them.
Plan plan_ring(const Settings& settings);
Report run_ring(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
