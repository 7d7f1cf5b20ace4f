#pragma once

#include "headrace/graph/plan.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// Runs none of the user's code: `kernel.splits` says whether it has two stages.
Plan plan_kernel(const Settings& settings);

Report run_kernel(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
