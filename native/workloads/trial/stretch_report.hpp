#pragma once

#include "trial/meters.hpp"
#include "trial/report.hpp"
#include "trial/stretch.hpp"

namespace headrace::detail {

/// The result columns that describe one stretch.
Report report_of(const Stretch& stretch, const Meters& meters);

/// Adds whether the stretch had a manager, and what that decided.
void report_manager(Report& report, const Stretch& stretch, const RunOptions& options);

}  // namespace headrace::detail
