#include "trial/window_trial.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>
#include <utility>

#include "headrace/pattern/window_plan.hpp"

namespace headrace::detail {
namespace {

/// Often enough for any energy counter, and too rarely to disturb the trial.
constexpr Nanos kPollInterval = 250 * kMillisecond;

struct SinkRecord {
  std::uint64_t timed_results = 0;
  std::uint64_t untimed_late_rows = 0;
  Histogram latency;
  Histogram transit;
};

class TimedSink final : public Node {
 public:
  TimedSink(const WindowJob& job, StartLine& line, SinkRecord& result)
      : job_(job), line_(line), result_(result) {}

  void process(const Batch& batch) override {
    if (timed_) {
      record_.timed_results += batch.size;
      if (batch.stamps != nullptr || batch.stamp) record_latency(batch);
    }
    job_.take_results(batch);
  }

  void on_barrier() override {
    if (std::exchange(timed_, true)) return;
    record_.untimed_late_rows = *job_.query.late_rows;
    line_.drained.set();
  }

  void finish() override {
    line_.meters.stop();
    result_ = std::move(record_);
  }

 private:
  void record_latency(const Batch& batch) {
    const Nanos time = now();
    const std::size_t stamps = batch.stamps != nullptr ? batch.size : 1;
    const std::size_t results_per_stamp = batch.stamps != nullptr ? 1 : batch.size;
    for (std::size_t row = 0; row < stamps; ++row) {
      const Stamp stamp = batch.stamp_at(row);
      if (!stamp) continue;
      record_.latency.record(time - stamp.due, results_per_stamp);
      record_.transit.record(time - stamp.sent, results_per_stamp);
    }
  }

  const WindowJob& job_;
  StartLine& line_;
  SinkRecord& result_;
  SinkRecord record_;
  bool timed_ = false;
};

std::optional<double> microseconds_at(const Histogram& histogram, double share) {
  const auto time = histogram.quantile(share);
  if (!time) return std::nullopt;
  return static_cast<double>(*time) / kMicrosecond;
}

void report_latency(Report& report, const SinkRecord& sink) {
  report.set("latency_p50_us", microseconds_at(sink.latency, 0.5));
  report.set("latency_p99_us", microseconds_at(sink.latency, 0.99));
  report.set("latency_p999_us", microseconds_at(sink.latency, 0.999));
  report.set("latency_max_us", microseconds_at(sink.latency, 1));
  report.set("latency_samples", sink.latency.count());
  report.set("transit_p50_us", microseconds_at(sink.transit, 0.5));
  report.set("transit_p99_us", microseconds_at(sink.transit, 0.99));
  report.latency_histogram = sink.latency.buckets();
}

void report_sources(Report& report, const std::vector<SourceRecord>& sources, Meters& meters,
                    bool paced) {
  SourceRecord all;
  for (const SourceRecord& source : sources) {
    all.untimed_tuples += source.untimed_tuples;
    all.timed_tuples += source.timed_tuples;
    all.planned = std::max(all.planned, source.planned);
    all.sent_all = all.sent_all && source.sent_all;
    all.lag.merge(source.lag);
  }
  Nanos cpu = 0;
  for (const ThreadReport& thread : report.threads) cpu += thread.is_source ? thread.times.cpu : 0;
  const bool in_time = meters.wall() <= all.planned + Schedule::grace(all.planned);
  meters.report(report, all.timed_tuples, report.threads.size());
  report.set("warmup_tuples", all.untimed_tuples);
  report.set("kept_up", paced ? std::optional(all.sent_all && in_time) : std::nullopt);
  report.set("source_lag_p99_us", microseconds_at(all.lag, 0.99));
  report.set("source_cpu_s", to_seconds(cpu));
}

}  // namespace

WindowRun run_window_job(WindowJob job, const Settings& settings) {
  Meters meters(settings);
  StartLine line(meters);
  std::vector<SourceRecord> sources(job.rows_of_source.size());
  SinkRecord sink;
  std::atomic<std::uint64_t> late_rows{0};

  job.query.sources = sources.size();
  job.query.late_rows = &late_rows;
  job.query.sink = [&] { return std::make_unique<TimedSink>(job, line, sink); };
  job.query.source = [&](std::size_t source, std::size_t block) {
    const std::span rows(job.rows_of_source);
    const auto total = [](auto counts) { return std::reduce(counts.begin(), counts.end()); };
    const SourceSetup setup{
        .schedule = job.schedule.share(total(rows.first(source)), rows[source], total(rows)),
        .block = block,
        .leads = source == 0,
        .stamps_all = job.slow_kernel};
    return make_timed_source(job.supply(source), setup, line, sources[source]);
  };
  const WindowPlan plan(job.query, settings.pattern(), settings.run());

  WindowRun run;
  {
    Runner runner = plan.start();
    while (!runner.wait_until(now() + kPollInterval)) meters.poll();
    run.report.threads = runner.join();
  }
  report_sources(run.report, sources, meters, job.schedule.rate.has_value());
  report_latency(run.report, sink);
  run.report.set("results_out", sink.timed_results);
  run.report.set("late_tuples", late_rows - sink.untimed_late_rows);
  run.late_rows = late_rows;
  for (const SourceRecord& source : sources) {
    run.tuples_of_source.push_back(source.untimed_tuples + source.timed_tuples);
  }
  if (sink.timed_results == 0) {
    run.emptiness =
        "no window was complete before the trial ended, so nothing could be checked; give it more "
        "tuples (a longer duration, a higher rate or a larger input) or a shorter window and slide";
  }
  return run;
}

}  // namespace headrace::detail
