#pragma once

#include "workload.hpp"

namespace headrace::detail {

/// The synthetic benchmark of Torquati et al. (2017), section 5.1: each 64-byte token goes to a
/// group of the workers.
Plan plan_multicast(const Settings& settings);
Report run_multicast(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
