#include "headrace/meter/energy.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <utility>

namespace headrace::detail {
namespace {

// Cloud Carbon Footprint's figures for one virtual CPU.
constexpr double kIdleWattsPerCpu = 0.74;
constexpr double kBusyWattsPerCpu = 3.5;

// Counters tick about once a millisecond, so a shorter span would be mostly rounding.
constexpr double kShortestMeasurableSeconds = 0.01;

// Twice within the 50 ms over which Grace averages, unless it is told otherwise.
constexpr Nanos kIntegrationPeriod = 25 * kMillisecond;

constexpr std::array kReaders{std::pair("rapl", &powercap_sensors),
                              std::pair("rapl", &perf_sensors), std::pair("hwmon", &hwmon_sensors)};

using Tallies = std::vector<EnergyTally>;

/// Nothing unless there is a package among the sensors.
Tallies tallies_of(const std::vector<EnergySensor>& sensors) {
  if (std::ranges::all_of(sensors, &EnergySensor::is_dram)) return {};
  return {sensors.begin(), sensors.end()};
}

std::string package_fault(const Tallies& tallies) {
  for (const EnergyTally& tally : tallies) {
    if (!tally.sensor().is_dram() && !tally.fault().empty()) return tally.fault();
  }
  return "";
}

bool shows_power(const EnergyTally& tally) noexcept {
  return tally.sensor().unit == EnergySensor::Unit::microwatts;
}

/// `reason` is set if a package stood still. DRAM that did is only left out.
Energy add_up(const Tallies& tallies) {
  Energy energy;
  for (const EnergyTally& tally : tallies) {
    if (tally.fault().empty() && tally.joules() > 0) {
      energy.zone_joules[tally.sensor().zone] += tally.joules();
    }
  }
  double dram_joules = 0;
  bool dram_is_whole = true;
  for (const EnergyTally& tally : tallies) {
    const EnergySensor& sensor = tally.sensor();
    const bool moved = energy.zone_joules.contains(sensor.zone);
    (sensor.is_dram() ? dram_joules : energy.joules) += tally.joules();
    if (sensor.is_dram()) {
      dram_is_whole = dram_is_whole && moved;
    } else if (!moved && energy.reason.empty()) {
      energy.reason = sensor.name + (shows_power(tally) ? " showed no power" : " did not move");
    }
  }
  if (dram_is_whole && dram_joules > 0) energy.dram_joules = dram_joules;
  return energy;
}

}  // namespace

double estimated_joules(double wall_seconds, double cpu_seconds, std::size_t cpus) noexcept {
  return kIdleWattsPerCpu * static_cast<double>(cpus) * wall_seconds +
         (kBusyWattsPerCpu - kIdleWattsPerCpu) * cpu_seconds;
}

EnergyMeter::EnergyMeter(const std::string& sysfs) {
  if (powercap_is_masked(sysfs)) obstacle_ = "the container masks /sys/devices/virtual/powercap";
  for (const auto& [source, find_sensors] : kReaders) {
    Tallies tallies = tallies_of(find_sensors(sysfs));
    const std::string fault = package_fault(tallies);
    if (!tallies.empty() && fault.empty()) {
      source_ = source;
      tallies_ = std::move(tallies);
      return;
    }
    // If none can be read, the first fault is the one to tell of.
    if (obstacle_.empty()) obstacle_ = fault;
  }
  if (obstacle_.empty())
    obstacle_ = "this machine has no RAPL counters or hwmon sensors of its CPUs";
}

void EnergyMeter::start() {
  poll();
  for (EnergyTally& tally : tallies_) tally.clear();
}

void EnergyMeter::resume() {
  for (EnergyTally& tally : tallies_) tally.skip();
}

void EnergyMeter::poll() {
  for (EnergyTally& tally : tallies_) tally.poll();
}

std::optional<Nanos> EnergyMeter::integration_period() const noexcept {
  if (std::ranges::none_of(tallies_, shows_power)) return std::nullopt;
  return kIntegrationPeriod;
}

std::string EnergyMeter::obstacle() const {
  return tallies_.empty() ? obstacle_ : package_fault(tallies_);
}

double EnergyMeter::counted_joules() const noexcept {
  double joules = 0;
  for (const EnergyTally& tally : tallies_) joules += tally.sensor().is_dram() ? 0 : tally.joules();
  return joules;
}

Energy EnergyMeter::read(double wall_seconds, double cpu_seconds, std::size_t cpus) {
  poll();
  Energy measured = add_up(tallies_);
  measured.source = source_;
  Energy estimate;
  estimate.reason = obstacle();
  if (estimate.reason.empty()) {
    estimate.reason = wall_seconds < kShortestMeasurableSeconds
                          ? "the trial took under 10 ms, too little for energy sensors"
                          : measured.reason;
  }
  if (estimate.reason.empty()) return measured;
  estimate.source = "estimated";
  estimate.joules = estimated_joules(wall_seconds, cpu_seconds, cpus);
  return estimate;
}

Energy EnergyMeter::sleep_and_read(Nanos span) {
  start();
  const Nanos end = now() + span;
  for (Nanos left = span; left > 0 && obstacle().empty(); left = end - now()) {
    std::this_thread::sleep_for(
        std::chrono::nanoseconds(std::min(left, integration_period().value_or(left))));
    poll();
  }
  return read(to_seconds(span), 0, 1);
}

}  // namespace headrace::detail
