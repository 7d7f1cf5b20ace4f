#pragma once

#include "trial/meters.hpp"
#include "trial/phase.hpp"
#include "trial/report.hpp"

namespace headrace::detail {

/// The result columns that describe one phase.
Report report_of(const Phase& phase, const Meters& meters);

/// Adds whether the phase had a manager, and what that decided.
void report_manager(Report& report, const Phase& phase, const RunOptions& options);

}  // namespace headrace::detail
