#pragma once

#include "workload.hpp"

namespace headrace::detail {

/// One producer and one consumer.
Plan plan_channel(const Settings& settings);
Report run_channel(const Settings& settings, const Columns& columns);

/// The latency benchmark of Torquati et al. (2019), section 4.1: stages that only pass tokens on.
Plan plan_pipeline(const Settings& settings);
Report run_pipeline(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
