#include "meters.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <system_error>

#include "headrace/platform/topology.hpp"

namespace headrace::launcher {
namespace {

using detail::Nanos;

// Samples begin this close and move apart, so that a short program is seen too.
constexpr Nanos kFirstPause = 2 * detail::kMillisecond;
// However many processes there are, sampling takes at most a fiftieth of one core.
constexpr Nanos kPausePerCost = 50;
constexpr Nanos kLongestCostlyPause = detail::kSecond;

}  // namespace

Meters::Meters(const Request& request)
    : sysfs_(request.sysfs.value_or("/sys")),
      cpus_(request.cpus.empty() ? detail::allowed_cpus() : request.cpus),
      cores_(detail::usable_cores(cpus_.size())),
      sampler_(request.preload),
      energy_(sysfs_) {
  if (request.service) {
    delays_.begin_with(service_.emplace(*request.service, request.service_preload).sample());
  }
  ticks_at_start_ = detail::CpuTicks::so_far(cpus_);
  energy_.start();
  thread_ = std::thread([this, interval = request.interval] { keep_sampling(interval); });
}

void Meters::keep_out_of_the_way() const {
  std::vector<int> others = detail::allowed_cpus();
  std::erase_if(others, [&](int cpu) { return std::ranges::count(cpus_, cpu) > 0; });
  try {
    if (!others.empty()) detail::confine_this_thread(others);
  } catch (const std::system_error&) {
    return;  // Sampling works from any CPU.
  }
}

void Meters::keep_sampling(Nanos interval) {
  keep_out_of_the_way();
  std::unique_lock lock(mutex_);
  const Nanos energy_period = energy_.integration_period().value_or(detail::kSecond);
  Nanos pause = std::min(kFirstPause, interval);
  Nanos next_sample = detail::now() + pause;
  Nanos next_poll = detail::now() + energy_period;
  detail::StopDetector stops;
  while (!stopping_) {
    const Nanos due = std::min(next_sample, next_poll);
    stop_signal_.wait_for(lock, std::chrono::nanoseconds(due - detail::now()),
                          [this] { return stopping_; });
    delays_.add_stop(stops.stop_since(due));
    if (stopping_) return;
    const Nanos time = detail::now();
    if (time >= next_poll) {
      energy_.poll();
      next_poll = time + energy_period;
    }
    if (time < next_sample) continue;
    lock.unlock();
    const Nanos before = detail::thread_cpu_time();
    std::vector<Process> tree = descendants_of(getpid());
    sampler_.sample(tree);
    if (service_) std::ranges::copy(service_->sample(), std::back_inserter(tree));
    delays_.sample(tree);
    const Nanos spent = detail::thread_cpu_time() - before;
    next_sample = time + std::max(pause, std::min(spent * kPausePerCost, kLongestCostlyPause));
    pause = std::min(2 * pause, interval);
    lock.lock();
  }
}

void Meters::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  stop_signal_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Meters::report(Json& report, Nanos start, Nanos end, double cpu_s) {
  // A server's work takes energy too, and is no disturbance.
  const double service_cpu_s = service_ ? service_->cpu_s() : 0;
  cpu_s += service_cpu_s;
  const detail::Energy energy = [&] {
    const std::scoped_lock lock(mutex_);
    return energy_.read(detail::to_seconds(end - start), cpu_s, cores_);
  }();
  const detail::CpuTicks ticks = detail::CpuTicks::so_far(cpus_) - ticks_at_start_;
  stop();

  report.set("energy_j", energy.joules).set("energy_source", energy.source);
  if (!energy.is_measured()) report.set("energy_note", energy.reason);
  if (energy.dram_joules) report.set("dram_energy_j", *energy.dram_joules);
  Json zones = Json::object();
  for (const auto& [zone, joules] : energy.zone_joules) zones.set(zone, joules);
  report.set("zones", zones);
  if (const auto share = ticks.steal_share()) report.set("steal_share", *share);
  if (const auto share = disturbance_of(delays_.account(end - start, cpu_s, ticks))) {
    report.set("disturbed_share", *share).set("disturbed", *share > detail::kMostDisturbance);
  }
  report.set("cores", cores_);
  const detail::CoreUse use = detail::core_use(cpus_, sampler_.most_threads(), false, sysfs_);
  report.set("mixed_cores", use.mixed).set("shared_cores", use.shared);
  sampler_.report(report, start, end);
  if (service_) report.set("service", service_->report(start, end).set("cpu_s", service_cpu_s));
}

}  // namespace headrace::launcher
