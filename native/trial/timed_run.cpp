#include "trial/timed_run.hpp"

#include "trial/phase_report.hpp"
#include "trial/sustainable.hpp"

namespace headrace::detail {
namespace {

void prepare(Driver& driver, WarmUp& warm_up, const Schedule& schedule, WindowPeriods periods) {
  const Pace& pace = schedule.pace;
  // Less than a cycle has no steady state, and a warm-up could use up its only window.
  const bool is_stream = !schedule.tuples || static_cast<double>(*schedule.tuples) >= periods.cycle;
  if (schedule.seeks_steady_state && is_stream) {
    driver.warm(warm_up, schedule, periods.period);
  } else if (schedule.duration || schedule.warmup > 0) {
    driver.calibrate(schedule);
  }
  driver.release_manager();
  if (schedule.warmup > 0) {
    const Pace first_step{.rate = pace.trace ? std::max(pace.trace->steps().front().rate, 1.0) : 0,
                          .speedup = {},
                          .spins = pace.spins};
    driver.send_for(schedule.warmup, pace.trace ? first_step : pace);
  }
  if (schedule.tuples) driver.prepare_static_memory(*schedule.tuples, pace, 2 * periods.cycle);
}

const Phase& time_at_own_pace(Driver& driver, WarmUp& warm_up, const Schedule& schedule) {
  const Pace& pace = schedule.pace;
  if (schedule.reads_once()) return driver.send_one_lap_and_end(pace);
  // A paced backlog, and the static allocator, take new memory also in the steady state.
  const bool shows_start_up = pace.is_flat_out() && !driver.run_options().uses_static();
  for (;;) {
    const Phase& timed = schedule.duration ? driver.send_for(*schedule.duration, pace)
                                           : driver.send_count(*schedule.tuples, pace);
    if (!shows_start_up || !warm_up.takes_over(timed.reading, timed.tuples_sent())) return timed;
  }
}

}  // namespace

TimedRun run_schedule(Driver& driver, WarmUp& warm_up, const Schedule& schedule,
                      WindowPeriods periods) {
  prepare(driver, warm_up, schedule, periods);
  RateSearch search;
  if (schedule.seeks_sustainable_rate) {
    search = find_sustainable_rate(driver, *schedule.duration, schedule.pace);
  }
  const Phase& timed =
      search.best != nullptr ? *search.best : time_at_own_pace(driver, warm_up, schedule);

  TimedRun run{.phase = timed, .report = report_of(timed, driver.meters()), .flaw = {}};
  driver.memory().add_to(run.report);
  report_manager(run.report, timed, driver.run_options());
  warm_up.report(run.report, timed.reading);
  run.report.set("warmup_tuples", timed.tuples_before);
  run.report.set("sustainable_low_per_s", search.low);
  run.report.set("sustainable_high_per_s", search.high);
  if (schedule.seeks_sustainable_rate && !search.low) {
    run.flaw = "the backlog grew at every rate that was tried; try a longer duration";
  }
  return run;
}

}  // namespace headrace::detail
