#pragma once

// The workload `algotrader`: predicts each symbol's next price from a window of its quotes.

#include "headrace/graph/plan.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

Plan plan_algotrader(const Settings& settings);
Report run_algotrader(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
