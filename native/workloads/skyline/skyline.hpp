#pragma once

// The workload `skyline`: the points of each window that no other dominates.

#include <cstddef>
#include <functional>
#include <span>

#include "headrace/graph/plan.hpp"
#include "skyline/point.hpp"
#include "trial/driver.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// Called from several threads at once.
using SkylineKernel = std::function<Skyline(std::span<const Point>)>;

/// Runs a trial with `kernel` in both stages, and checks it against nested loops.
Report run_and_check_skyline(const SkylineKernel& kernel, const Settings& settings,
                             const Columns& columns, const DriverFactory& peer = {});

std::size_t skyline_passes(const Settings& settings);
Plan plan_skyline(const Settings& settings);
Report run_skyline(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
