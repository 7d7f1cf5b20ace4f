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

/// Warms the runtime up and times it.
TimedRun run_schedule(Driver& driver, const Schedule& schedule, WindowPeriods periods);

}  // namespace headrace::detail
