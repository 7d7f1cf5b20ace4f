#pragma once

#include "protocol/mix.hpp"
#include "workload.hpp"

namespace headrace::detail {

Plan plan_protocol(const Settings& settings);
Report run_protocol(const Settings& settings, const Columns& columns);

/// A trial on `input`, which fails unless every packet gets the label that `input` has for it.
Report run_protocol_on(const LabelledTraffic& input, const Settings& settings);

}  // namespace headrace::detail
