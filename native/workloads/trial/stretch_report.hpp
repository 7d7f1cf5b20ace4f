#pragma once

#include "trial/meters.hpp"
#include "trial/report.hpp"
#include "trial/stretch.hpp"

namespace headrace::detail {

/// The result columns that describe one stretch.
Report report_of(const Stretch& stretch, const Meters& meters);

}  // namespace headrace::detail
