#include "trial/timed_run.hpp"

#include "trial/sustainable.hpp"

namespace headrace::detail {
namespace {

void prepare(Driver& driver, const Schedule& schedule, WindowPeriods periods) {
  const Pace& pace = schedule.pace;
  driver.warm_up(schedule, periods);
  if (schedule.warmup > 0) {
    const Pace first_step{.rate = pace.trace ? std::max(pace.trace->steps().front().rate, 1.0) : 0,
                          .speedup = {},
                          .spins = pace.spins};
    driver.send_for(schedule.warmup, pace.trace ? first_step : pace);
  }
  driver.prepare_timing(schedule, periods);
}

const Phase& time_at_own_pace(Driver& driver, const Schedule& schedule) {
  const Pace& pace = schedule.pace;
  if (schedule.reads_once()) return driver.send_one_lap_and_end(pace);
  for (;;) {
    const Phase& timed = schedule.duration ? driver.time_for(*schedule.duration, pace)
                                           : driver.send_count(*schedule.tuples, pace);
    if (!driver.was_start_up(timed)) return timed;
  }
}

}  // namespace

TimedRun run_schedule(Driver& driver, const Schedule& schedule, WindowPeriods periods) {
  prepare(driver, schedule, periods);
  RateSearch search;
  if (schedule.seeks_sustainable_rate) {
    search = find_sustainable_rate(driver, *schedule.duration, schedule.pace);
  }
  const Phase& timed = search.best != nullptr ? *search.best : time_at_own_pace(driver, schedule);

  TimedRun run{.phase = timed, .report = driver.report(timed), .flaw = {}};
  run.report.set("sustainable_low_per_s", search.low);
  run.report.set("sustainable_high_per_s", search.high);
  if (schedule.seeks_sustainable_rate && !search.low) {
    run.flaw = "the backlog grew at every rate that was tried; try a longer duration";
  }
  return run;
}

}  // namespace headrace::detail
