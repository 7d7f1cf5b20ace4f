#pragma once

// The workload `sum`: built-in aggregates over keyed windows of doubles.

#include "headrace/graph/plan.hpp"
#include "headrace/pattern/query.hpp"
#include "trial/driver.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// The windows and the function that `settings` ask for.
Query sum_query(const Settings& settings);

/// Runs `query`, and checks it against what `settings` ask for.
Report run_and_check_sum(Query query, const Settings& settings, const Columns& columns,
                         const DriverFactory& peer = {});

Plan plan_sum(const Settings& settings);
Report run_sum(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
