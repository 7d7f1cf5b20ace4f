#pragma once

#include "tokens/tokens.hpp"
#include "trial/stream_trial.hpp"
#include "workload.hpp"

namespace headrace::detail {

using SmallToken = Token<8>;

/// Sends small tokens through `graph`, and checks that `receipt` then has them all, in order.
Report run_on_small_tokens(const StreamGraph& graph, const Receipt& receipt,
                           const Settings& settings);

/// One producer and one consumer.
Plan plan_channel(const Settings& settings);
Report run_channel(const Settings& settings, const Columns& columns);

/// The latency benchmark of Torquati et al. (2019), section 4.1: stages that only pass tokens on.
Plan plan_pipeline(const Settings& settings);
Report run_pipeline(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
