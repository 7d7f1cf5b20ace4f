#pragma once

#include <string>

#include "trial/director.hpp"
#include "trial/report.hpp"
#include "trial/schedule.hpp"

namespace headrace::detail {

struct TimedRun {
  const Stretch& stretch;  ///< the one that counts
  Report report;
  std::string flaw;  ///< why its figures mean nothing; empty if they do
};

/// Warms the graph up and times it. It takes `tuples_per_cycle` for every node to send something.
TimedRun run_schedule(Director& director, WarmUp& warm_up, const Schedule& schedule,
                      double tuples_per_cycle);

}  // namespace headrace::detail
