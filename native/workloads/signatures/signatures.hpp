#pragma once

#include "headrace/graph/plan.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

Plan plan_signatures(const Settings& settings);
Report run_signatures(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
