#pragma once

// The workload `lookup`: threads that share a hash table, and seldom add to it.

#include "headrace/graph/plan.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

Plan plan_lookup(const Settings& settings);
Report run_lookup(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
