#pragma once

#include "headrace/graph/plan.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// Both functions throw `std::invalid_argument` for a bad setting, and `Unsupported` for settings
/// that cannot work together.
struct Workload {
  Plan (*plan)(const Settings&);
  Report (*run)(const Settings&, const Columns&);
};

/// The workload that `settings` name.
Workload workload_of(const Settings& settings);

}  // namespace headrace::detail
