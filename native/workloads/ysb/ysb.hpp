#pragma once

// The workload `ysb`: the views of each advertising campaign, counted in tumbling windows.

#include "headrace/graph/plan.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

Plan plan_ysb(const Settings& settings);
Report run_ysb(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
