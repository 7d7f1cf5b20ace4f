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
      energy_meter_(settings.get<std::string>("sysfs", "/sys")) {
  membarrier_available();  // registers now, while that is quick
  if (cpus_.size() > 1) round_trip_ = core_round_trip(cpus_[0], cpus_[1]);
  baseline_bytes_ = resident_bytes();
  reset_peak_resident_bytes();
}

Nanos Meters::start() {
  const std::scoped_lock lock(mutex_);
  ticks_ = CpuTicks::so_far(cpus_);
  energy_meter_.start();
  usage_ = Usage::so_far();
  started_ = now();
  return started_;
}

void Meters::poll() {
  const std::scoped_lock lock(mutex_);
  energy_meter_.poll();
}

void Meters::stop() {
  const Nanos stopped = now();
  const std::scoped_lock lock(mutex_);
  wall_ = stopped - started_;
  usage_ = Usage::so_far() - usage_;
  energy_ = energy_meter_.stop(to_seconds(wall_), to_seconds(usage_.user + usage_.system), cores_);
  steal_share_ = CpuTicks::so_far(cpus_).steal_share_since(ticks_);
  peak_bytes_ = peak_resident_bytes();
  // The kernel's counts are approximate, and may put a peak just under the baseline.
  if (peak_bytes_) peak_bytes_ = std::max(peak_bytes_, baseline_bytes_);
}

void Meters::report(Report& report, std::uint64_t tuples, std::size_t threads) const {
  const double wall = to_seconds(wall_);
  report.set("tuples_in", tuples);
  report.set("wall_s", wall);
  report.set("throughput_per_s", static_cast<double>(tuples) / wall);
  report.set("cpu_s", to_seconds(usage_.user + usage_.system));
  report.set("user_s", to_seconds(usage_.user));
  report.set("system_s", to_seconds(usage_.system));

  report.set("peak_rss_bytes", peak_bytes_);
  report.set("baseline_rss_bytes", baseline_bytes_);
  report.set("minor_faults", usage_.minor_faults);
  report.set("malloc_library", malloc_library());

  report.set("energy_j", energy_.joules);
  report.set("dram_energy_j", energy_.dram_joules);
  report.set("power_w", energy_.joules / wall);
  report.set("tuples_per_j", static_cast<double>(tuples) / energy_.joules);
  report.set("energy_source", energy_.source);
  report.set("energy_note", energy_.reason.empty() ? std::nullopt : std::optional(energy_.reason));

  const bool oversubscribed = threads > cores_;
  report.set("threads", threads);
  report.set("cores", cores_);
  report.set("oversubscribed", oversubscribed);
  report.set("spin_yielded", run_.wait == "spin" ? std::optional(oversubscribed && run_.spin_yields)
                                                 : std::nullopt);
  report.set("voluntary_switches", usage_.voluntary_switches);
  report.set("involuntary_switches", usage_.involuntary_switches);
  report.set("core_rtt_ns", round_trip_);
  report.set("steal_share", steal_share_);
}

}  // namespace headrace::detail
