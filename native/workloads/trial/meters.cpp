#include "trial/meters.hpp"

#include <algorithm>

#include "headrace/meter/round_trip.hpp"
#include "headrace/platform/membarrier.hpp"
#include "headrace/platform/topology.hpp"

namespace headrace::detail {

Meters::Meters(const Settings& settings)
    : run_(settings.run()),
      cpus_(run_.cpus_in_pinning_order()),
      cores_(usable_cores(cpus_.size())),
      energy_(settings.get<std::string>("sysfs", "/sys")) {
  membarrier_available();  // registers now, while that is quick
  if (cpus_.size() > 1) round_trip_ = core_round_trip(cpus_[0], cpus_[1]);
  baseline_bytes_ = resident_bytes();
  reset_peak_resident_bytes();
}

Nanos Meters::start() {
  const std::scoped_lock lock(mutex_);
  ticks_at_start_ = CpuTicks::so_far(cpus_);
  energy_.start();
  usage_at_start_ = Usage::so_far();
  started_ = now();
  return started_;
}

void Meters::poll() {
  const std::scoped_lock lock(mutex_);
  energy_.poll();
}

Reading Meters::read() {
  const Nanos time = now();
  const std::scoped_lock lock(mutex_);
  Reading reading;
  reading.wall = time - started_;
  reading.usage = Usage::so_far() - usage_at_start_;
  reading.energy = energy_.read(to_seconds(reading.wall),
                                to_seconds(reading.usage.user + reading.usage.system), cores_);
  reading.steal_share = CpuTicks::so_far(cpus_).steal_share_since(ticks_at_start_);
  reading.peak_bytes = peak_resident_bytes();
  // The kernel's counts are approximate, and may put a peak just under the baseline.
  if (reading.peak_bytes) reading.peak_bytes = std::max(reading.peak_bytes, baseline_bytes_);
  return reading;
}

void Meters::report(Report& report, const Reading& reading, std::uint64_t tuples) const {
  const Usage& usage = reading.usage;
  const Energy& energy = reading.energy;
  const std::size_t threads = report.threads.size();
  const double wall = to_seconds(reading.wall);
  report.set("tuples_in", tuples);
  report.set("wall_s", wall);
  report.set("throughput_per_s", static_cast<double>(tuples) / wall);
  report.set("cpu_s", to_seconds(usage.user + usage.system));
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

  const bool oversubscribed = threads > cores_;
  report.set("threads", threads);
  report.set("cores", cores_);
  report.set("oversubscribed", oversubscribed);
  report.set("spin_yielded", run_.wait == "spin"
                                 ? std::optional(oversubscribed && run_.waiting.spin_yields)
                                 : std::nullopt);
  report.set("voluntary_switches", usage.voluntary_switches);
  report.set("involuntary_switches", usage.involuntary_switches);
  report.set("core_rtt_ns", round_trip_);
  report.set("steal_share", reading.steal_share);
}

}  // namespace headrace::detail
