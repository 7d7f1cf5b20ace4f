#pragma once

// Trials of the workloads that `WorkloadPart::builds` declares.

#include "headrace/graph/plan.hpp"
#include "trial/driver.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"
#include "workload.hpp"

namespace headrace::detail {

Plan plan_application_trial(const Settings& settings);

/// If `peer` is set, another runtime does the work. It gets the rows of the first lap, before
/// `Lap::in_lap`, and hands over results of the output's type. Its `stop` ends the input.
Report run_application_trial(const Settings& settings, const Columns& columns,
                             const DriverFactory& peer = {});

Effort effort_of_application(const Settings& settings);

}  // namespace headrace::detail
