#include "trial/timed_run.hpp"

#include "trial/stretch_report.hpp"
#include "trial/sustainable.hpp"

namespace headrace::detail {

TimedRun run_schedule(Director& director, const Schedule& schedule, double tuples_per_cycle) {
  const Pace& pace = schedule.pace;
  if (schedule.warmup > 0 && !schedule.reads_once()) {
    const Pace first_step{.rate = pace.trace ? std::max(pace.trace->steps().front().rate, 1.0) : 0,
                          .speedup = {},
                          .spins = pace.spins};
    director.send_for(schedule.warmup, pace.trace ? first_step : pace);
  }
  if (schedule.tuples) director.prepare_static_memory(*schedule.tuples, pace, 2 * tuples_per_cycle);

  RateSearch search;
  if (schedule.seeks_sustainable_rate) {
    search = find_sustainable_rate(director, *schedule.duration, pace);
  }
  const Stretch& timed = search.best != nullptr ? *search.best
                         : schedule.duration    ? director.send_for(*schedule.duration, pace)
                         : schedule.tuples      ? director.send_count(*schedule.tuples, pace)
                                                : director.send_one_lap_and_end(pace);

  TimedRun run{.stretch = timed, .report = report_of(timed, director.meters()), .flaw = {}};
  director.memory().add_to(run.report);
  report_manager(run.report, timed, director.run_options());
  run.report.set("warmup_tuples", director.tuples_sent() - timed.tuples_sent());
  run.report.set("sustainable_low_per_s", search.low);
  run.report.set("sustainable_high_per_s", search.high);
  if (schedule.seeks_sustainable_rate && !search.low) {
    run.flaw = "the backlog grew at every rate that was tried; try a longer duration";
  }
  return run;
}

}  // namespace headrace::detail
