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

/// Counts of tuples.
struct Rhythm {
  double cycle = 1;   ///< for every node to send something
  double period = 1;  ///< after which the work repeats, as far as it does
};

/// Warms the graph up and times it.
TimedRun run_schedule(Director& director, WarmUp& warm_up, const Schedule& schedule, Rhythm rhythm);

}  // namespace headrace::detail
