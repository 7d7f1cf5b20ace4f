#pragma once

#include <string>

#include "trial/driver.hpp"
#include "trial/report.hpp"
#include "trial/schedule.hpp"

namespace headrace::detail {

struct TimedRun {
  const Phase& phase;  ///< the one that counts
  Report report;
  std::string flaw;  ///< why its figures mean nothing; empty if they do
};

/// Counts of tuples.
struct WindowPeriods {
  double cycle = 1;   ///< for every node to send something
  double period = 1;  ///< after which the work repeats, as far as it does
};

/// Warms the graph up and times it.
TimedRun run_schedule(Driver& driver, WarmUp& warm_up, const Schedule& schedule,
                      WindowPeriods periods);

}  // namespace headrace::detail
