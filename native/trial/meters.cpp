#include "trial/meters.hpp"

#include <algorithm>
#include <cctype>
#include <ctime>
#include <string>

#include "headrace/meter/round_trip.hpp"
#include "headrace/platform/membarrier.hpp"
#include "headrace/platform/sysfs.hpp"
#include "headrace/platform/topology.hpp"
#include "trial/marks.hpp"

namespace headrace::detail {
namespace {

// Making the input was hard work, which a sensor that averages still shows for a while.
constexpr Nanos kSettlingTime = 50 * kMillisecond;
constexpr Nanos kIdleTime = 100 * kMillisecond;

/// Often enough for any energy counter and to notice a stop, and too rarely to disturb the trial.
constexpr Nanos kPollInterval = 50 * kMillisecond;

/// A reading holds microseconds from before its start and after its end, which in a very short
/// trial is more than the CPUs have.
Usage within(Usage usage, Nanos most) {
  if (usage.cpu() <= most) return usage;
  const double user_share = static_cast<double>(usage.user) / static_cast<double>(usage.cpu());
  usage.user = static_cast<Nanos>(user_share * static_cast<double>(most));
  usage.system = most - usage.user;
  return usage;
}

Nanos cpu_time_of(pthread_t thread) {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(thread, &clock) == 0) clock_gettime(clock, &time);
  return (time.tv_sec * kSecond) + time.tv_nsec;
}

/// A library's threads too, so they are named as `pthread_getcpuclockid` would, from their ids.
std::vector<clockid_t> clocks_of_all_threads() {
  constexpr unsigned kSchedulersCountOfOneThread = 6;
  std::vector<clockid_t> clocks;
  for (const std::string& name : entries_in("/proc/self/task")) {
    const auto thread = static_cast<unsigned>(std::stoul(name));
    clocks.push_back(static_cast<clockid_t>((~thread << 3U) | kSchedulersCountOfOneThread));
  }
  return clocks;
}

/// The zone package-0-die-1 has the column package0_die1_energy_j.
std::string column_of(const std::string& zone) {
  std::string column;
  for (const char letter : zone) {
    const bool follows_digit =
        !column.empty() && std::isdigit(static_cast<unsigned char>(column.back())) != 0;
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      column += letter;
    } else if (follows_digit) {
      column += '_';
    }
  }
  return column + "_energy_j";
}

std::map<std::string, std::int64_t> counts_of_parts_in(const RunOptions& run) {
  auto counts = run.wait_part().counts();
  counts.merge(run.allocator_part().counts());
  counts.merge(run.external_allocator_part().counts());
  counts.merge(run.queue_part().counts());
  return counts;
}

void report_counts(Report& report, const Counts& counts) {
  for (const auto& [column, value] : counts.counts) report.set(column, value);
  if (!counts.note.empty()) report.set("perf_note", counts.note);
}

}  // namespace

Meters::Meters(const Settings& settings)
    : run_(settings.run()),
      cpus_(run_.cpus_in_pinning_order()),
      cores_(usable_cores(cpus_.size())),
      sampling_interval_(sampling_interval(settings)),
      is_profiled_(settings.get("profiled", false)),
      energy_(settings.get<std::string>("sysfs", "/sys")),
      counters_(settings.get<std::string>("perf.events", ""), Counters::Scope::from_now,
                run_.manager.sysfs) {
  membarrier_available();  // registers now, while that is quick
  measure_idle_power();
  if (cpus_.size() > 1) round_trip_ = core_round_trip(cpus_[0], cpus_[1]);
  baseline_bytes_ = resident_bytes();
  reset_peak_resident_bytes();
  if (sampling_interval_ || energy_.integration_period())
    ticker_.emplace([this] { return tick(); });
}

void Meters::place(std::size_t threads, bool may_be_pinned) {
  threads_ = threads;
  if (may_be_pinned && run_.pin != "none") used_cpus_.resize(std::min(threads, cpus_.size()));
}

void Meters::add_to_baseline(std::size_t bytes) {
  if (baseline_bytes_) *baseline_bytes_ += static_cast<std::int64_t>(bytes);
}

void Meters::measure_idle_power() {
  energy_.sleep_and_read(kSettlingTime);
  const Nanos start = now();
  const Energy idle = energy_.sleep_and_read(kIdleTime);
  if (idle.is_measured()) idle_watts_ = idle.joules / to_seconds(now() - start);
}

/// It never sleeps longer than an interval, so a new start need not wake it.
Nanos Meters::tick() {
  const std::scoped_lock lock(mutex_);
  const Nanos time = now();
  energy_.poll();
  if (timeline_ && time >= timeline_->due()) timeline_->add(snapshot(time, Usage::so_far().cpu()));
  const Nanos next = time + std::min(sampling_interval_.value_or(kSecond),
                                     energy_.integration_period().value_or(kSecond));
  return timeline_ ? std::min(next, timeline_->due()) : next;
}

Nanos Meters::cpu_of_polling_threads() {
  return cpu_time_of(awaiting_thread_) + (ticker_ ? cpu_time_of(ticker_->thread()) : 0);
}

/// The kernel brings a running thread's time up to date only at ticks, which can be as far apart as
/// a turn is long, or when that thread's clock is read.
Usage Meters::exact_usage() const {
  timespec unused{};
  for (const clockid_t clock : thread_clocks_) clock_gettime(clock, &unused);
  return Usage::so_far();
}

Snapshot Meters::snapshot(Nanos time, Nanos cpu) const {
  const Progress progress = progress_ ? progress_() : Progress{};
  return {.time = time,
          .cpu = cpu,
          .counted_joules = energy_.counted_joules(),
          .resident_bytes = resident_bytes(),
          .progress = progress};
}

Nanos Meters::start() {
  const std::scoped_lock lock(mutex_);
  paused_ = 0;
  thread_clocks_ = clocks_of_all_threads();
  bytes_at_start_ = resident_bytes().value_or(0);
  peak_at_start_ = peak_resident_bytes().value_or(0);
  ticks_at_start_ = CpuTicks::so_far(used_cpus_);
  energy_.start();
  // The first snapshot is taken before the clock starts, so that it costs the trial nothing.
  Snapshot first = sampling_interval_ ? snapshot(0, 0) : Snapshot{};
  counts_of_parts_at_start_ = counts_of_parts_in(run_);
  counters_.start();
  polling_cpu_at_start_ = cpu_of_polling_threads();
  usage_at_start_ = exact_usage();
  first.cpu = usage_at_start_.cpu();
  first.time = now();
  if (sampling_interval_) timeline_.emplace(*sampling_interval_, first);
  started_ = mark(first.time);
  return started_.time;
}

Nanos Meters::resume(const Reading& so_far) {
  const std::scoped_lock lock(mutex_);
  ticks_at_start_ = CpuTicks::so_far(used_cpus_) - so_far.cpus.ticks;
  energy_.resume();
  counts_of_parts_at_start_ = counts_of_parts_in(run_);
  for (const auto& [column, count] : so_far.counts_of_parts)
    counts_of_parts_at_start_[column] -= count;
  counters_.resume();
  polling_cpu_at_start_ = cpu_of_polling_threads() - so_far.meters_cpu;
  usage_at_start_ = exact_usage() - so_far.usage;
  const Nanos time = now();
  paused_ += time - so_far.last.time;
  return time;
}

ProfileMark Meters::mark(Nanos time) {
  ++marks_;
  if (is_profiled_) headrace_mark(static_cast<std::size_t>(marks_));
  return {.time = time, .number = marks_};
}

Nanos Meters::await(const std::function<bool(Nanos deadline)>& is_done_by) {
  Nanos stopped = 0;
  for (;;) {
    const Nanos deadline = now() + kPollInterval;
    const bool is_done = is_done_by(deadline);
    stopped += stops_.stop_since(deadline);
    if (is_done) return stopped;
    const std::scoped_lock lock(mutex_);
    energy_.poll();
  }
}

Reading Meters::read() {
  const Nanos time = now();
  const std::scoped_lock lock(mutex_);
  Reading reading;
  reading.first = started_;
  reading.last = mark(time);
  reading.meters_cpu = cpu_of_polling_threads() - polling_cpu_at_start_;
  const Usage usage = exact_usage();
  reading.wall = time - started_.time - paused_;
  counters_.note_pause();
  reading.counts = counters_.read();
  reading.counts_of_parts = counts_of_parts_in(run_);
  for (auto& [column, count] : reading.counts_of_parts) count -= counts_of_parts_at_start_[column];
  reading.usage = within(usage - usage_at_start_, reading.wall * std::ssize(cpus_));
  // What was cut off is most likely theirs, since they may run on other CPUs.
  const Nanos cut_off = (usage - usage_at_start_).cpu() - reading.usage.cpu();
  reading.meters_cpu = std::max<Nanos>(reading.meters_cpu - cut_off, 0);
  reading.energy = energy_.read(to_seconds(reading.wall), to_seconds(reading.usage.cpu()), cores_);
  if (timeline_) {
    reading.snapshots =
        timeline_->ending_with(snapshot(time, usage_at_start_.cpu() + reading.usage.cpu()));
  }
  reading.cpus = {.wall = reading.wall,
                  .own = reading.usage.cpu(),
                  .ticks = CpuTicks::so_far(used_cpus_) - ticks_at_start_,
                  .needed = static_cast<double>(busy_cores())};
  reading.peak_bytes = peak_resident_bytes();
  reading.grown_bytes =
      std::max({resident_bytes().value_or(0) - bytes_at_start_,
                reading.peak_bytes.value_or(0) - peak_at_start_, std::int64_t{0}});
  // The kernel's counts are approximate, and may put a peak just under the baseline.
  if (reading.peak_bytes) reading.peak_bytes = std::max(reading.peak_bytes, baseline_bytes_);
  return reading;
}

void Meters::report(Report& report, const Reading& reading, std::uint64_t tuples) const {
  const Usage& usage = reading.usage;
  const Energy& energy = reading.energy;
  const double wall = to_seconds(reading.wall);
  report.set("tuples_in", tuples);
  report.set("wall_s", wall);
  report.set("throughput_per_s", static_cast<double>(tuples) / wall);
  report.set("cpu_s", to_seconds(usage.cpu()));
  report.set("user_s", to_seconds(usage.user));
  report.set("system_s", to_seconds(usage.system));

  report.set("peak_rss_bytes", reading.peak_bytes);
  report.set("baseline_rss_bytes", baseline_bytes_);
  report.set("minor_faults", usage.minor_faults);
  report.set("malloc_library", malloc_library());

  report.set("energy_j", energy.joules);
  report.set("dram_energy_j", energy.dram_joules);
  report.set("power_w", energy.joules / wall);
  report.set("tuples_per_j", static_cast<double>(tuples) / energy.joules);
  report.set("energy_source", energy.source);
  report.set("energy_note", energy.reason.empty() ? std::nullopt : std::optional(energy.reason));
  report.set("idle_power_w", energy.is_measured() ? idle_watts_ : std::nullopt);
  for (const auto& [zone, joules] : energy.zone_joules) report.set(column_of(zone), joules);
  if (!reading.snapshots.empty()) {
    report.details["timeline"] = samples_between(reading.snapshots, energy.is_measured(), cores_);
  }

  const bool oversubscribed = threads_ > cores_;
  report.set("threads", threads_);
  report.set("cores", cores_);
  report.set("oversubscribed", oversubscribed);
  const CoreUse use = core_use(used_cpus_, threads_, false, run_.manager.sysfs);
  report.set("mixed_cores", use.mixed);
  report.set("shared_cores", use.shared);
  report.set("spin_yielded", run_.spinner_yields(oversubscribed));
  report.set("voluntary_switches", usage.voluntary_switches);
  report.set("involuntary_switches", usage.involuntary_switches);
  report.set("core_rtt_ns", round_trip_);
  report.set("steal_share", reading.cpus.ticks.steal_share());
  if (const auto share = disturbance_of(reading.cpus)) {
    report.set("disturbed_share", *share);
    report.set("disturbed", *share > kMostDisturbance);
  }

  report_counts(report, reading.counts);
  for (const auto& [column, count] : reading.counts_of_parts) report.set(column, count);
  if (is_profiled_) {
    report.details["measured_part"] = {{"time_ns", {reading.first.time, reading.last.time}},
                                       {"mark", {reading.first.number, reading.last.number}}};
  }
}

}  // namespace headrace::detail
