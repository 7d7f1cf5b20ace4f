#include "trial/phase_report.hpp"

#include <algorithm>

namespace headrace::detail {
namespace {

std::optional<double> microseconds_at(const Histogram& histogram, double share) {
  const auto time = histogram.quantile(share);
  if (!time) return std::nullopt;
  return static_cast<double>(*time) / kMicrosecond;
}

std::optional<double> mean_microseconds(const Histogram& histogram) {
  if (histogram.count() == 0) return std::nullopt;
  double sum = 0;
  for (const auto& [time, count] : histogram.buckets()) {
    sum += static_cast<double>(time) * static_cast<double>(count);
  }
  return sum / static_cast<double>(histogram.count()) / kMicrosecond;
}

void report_latency(Report& report, const Histogram& latency, const Histogram& transit) {
  report.set("latency_p50_us", microseconds_at(latency, 0.5));
  report.set("latency_p99_us", microseconds_at(latency, 0.99));
  report.set("latency_p999_us", microseconds_at(latency, 0.999));
  report.set("latency_max_us", microseconds_at(latency, 1));
  report.set("latency_samples", latency.count());
  report.set("transit_p50_us", microseconds_at(transit, 0.5));
  report.set("transit_p99_us", microseconds_at(transit, 0.99));
  report.set("transit_mean_us", mean_microseconds(transit));
  report.latency_histogram = latency.buckets();
  report.transit_histogram = transit.buckets();
}

/// `least_latency` is what the last result takes even with no backlog. Where that, or the grace, is
/// a large part of the phase, it could hide a backlog, and there is no telling.
std::optional<bool> kept_up(const Phase& phase, Nanos planned, Nanos least_latency) {
  if (phase.pace.is_flat_out()) return std::nullopt;
  const Nanos overrun = phase.reading.wall - planned;
  if (!std::ranges::all_of(phase.sources, &SourceRecord::sent_all) ||
      overrun > grace_for(planned) + least_latency) {
    return false;
  }
  return overrun <= planned / 10 ? std::optional(true) : std::nullopt;
}

/// What is left of the process's CPU time, so it covers a runtime's or a malloc's own threads too.
std::optional<double> graph_cpu_seconds(const Phase& phase) {
  std::optional<Nanos> sources;
  for (const SourceRecord& source : phase.sources) {
    if (source.own_cpu) sources = sources.value_or(0) + *source.own_cpu;
  }
  if (!sources) return std::nullopt;
  const Reading& reading = phase.reading;
  return to_seconds(std::max<Nanos>(reading.usage.cpu() - reading.meters_cpu - *sources, 0));
}

void report_pacing(Report& report, const Phase& phase, Nanos least_latency) {
  Histogram lag;
  Nanos planned = 0;
  std::uint64_t dropped = 0;
  for (const SourceRecord& source : phase.sources) {
    lag.merge(source.lag);
    dropped += source.dropped;
    planned = std::max(planned, source.planned);
  }
  Nanos cpu = 0;
  for (const ThreadReport& thread : phase.threads) cpu += thread.is_source ? thread.totals.cpu : 0;
  report.set("kept_up", kept_up(phase, planned, least_latency));
  report.set("dropped_tuples", phase.pace.trace ? std::optional(dropped) : std::nullopt);
  report.set("source_lag_p99_us", microseconds_at(lag, 0.99));
  report.set("source_cpu_s", to_seconds(cpu));
  report.set("graph_cpu_s", graph_cpu_seconds(phase));
}

}  // namespace

Report report_of(const Phase& phase, const Meters& meters) {
  Report report;
  report.threads = phase.threads;
  meters.report(report, phase.reading, phase.tuples_sent());
  report.set("cpu_share", to_seconds(phase.reading.usage.cpu()) / to_seconds(phase.reading.wall) /
                              static_cast<double>(meters.busy_cores()));
  report.set("warmup_tuples", phase.tuples_before);
  report.set("results_out", phase.sink.results);
  report.set("late_tuples", phase.late_rows);
  Histogram latency = phase.sink.latency[0];
  latency.merge(phase.sink.latency[1]);
  report_latency(report, latency, phase.sink.transit);
  report.set("window_latency_p50_us", microseconds_at(phase.sink.window_latency, 0.5));
  report.set("window_latency_p99_us", microseconds_at(phase.sink.window_latency, 0.99));
  report_pacing(report, phase, latency.quantile(0).value_or(0));
  return report;
}

void report_manager(Report& report, const Phase& phase, const RunOptions& options) {
  if (!options.wait_part().has("managed")) return;
  const std::string obstacle = options.obstacle_to_manager(phase.threads.size());
  report.set("manager", obstacle.empty() ? "on" : "off: " + obstacle);
  if (!obstacle.empty()) return;
  Report::Table& table = report.details["manager_decisions"];
  std::int64_t switches = 0;
  for (const ManagerEvent& event : phase.manager_events) {
    table["time_s"].emplace_back(to_seconds(event.time - phase.start));
    table["decision"].emplace_back(std::string(name_of(event.kind)));
    table["sender"].emplace_back(event.sender);
    table["receiver"].emplace_back(event.receiver);
    table["throughput_per_s"].emplace_back(event.throughput);
    table["power_w"].emplace_back(event.watts);
    switches += event.kind != ModeDecision::Kind::keep ? 1 : 0;
  }
  report.set("mode_switches", switches);
  if (const auto& costs = options.manager.costs) {
    report.set("blocking_push_ns", costs->push);
    report.set("blocking_pop_ns", costs->pop);
  }
}

}  // namespace headrace::detail
