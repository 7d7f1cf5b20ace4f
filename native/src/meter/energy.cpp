#include "headrace/meter/energy.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "headrace/platform/sysfs.hpp"

namespace headrace::detail {
namespace {

// Cloud Carbon Footprint's figures for one virtual CPU.
constexpr double kIdleWattsPerCpu = 0.74;
constexpr double kBusyWattsPerCpu = 3.5;

constexpr double kJoulesPerMicrojoule = 1e-6;

// Counters tick about once a millisecond, so a shorter span would be mostly rounding.
constexpr double kShortestMeasurableSeconds = 0.01;

std::string counter_name(const std::string& folder) {
  return "RAPL counter " + std::filesystem::path(folder).filename().string();
}

}  // namespace

EnergyMeter::EnergyMeter(const std::string& sysfs) {
  std::error_code missing_folder;
  for (const auto& entry :
       std::filesystem::directory_iterator(sysfs + "/class/powercap", missing_folder)) {
    // The intel-rapl-mmio zones repeat these; core, uncore and psys overlap the packages.
    if (!entry.path().filename().string().starts_with("intel-rapl:")) continue;
    Zone zone;
    zone.folder = entry.path().string();
    const std::string name = read_line(zone.folder + "/name").value_or("");
    zone.is_dram = name == "dram";
    zone.range = read_integer(zone.folder + "/max_energy_range_uj");
    if (zone.is_dram || name.starts_with("package-")) zones_.push_back(zone);
  }
  if (std::ranges::all_of(zones_, &Zone::is_dram)) obstacle_ = "this machine has no RAPL counters";
  start();
}

void EnergyMeter::start() {
  poll();
  for (Zone& zone : zones_) zone.microjoules = 0;
}

void EnergyMeter::poll() {
  for (Zone& zone : zones_) {
    if (zone.readable) poll(zone);
  }
}

void EnergyMeter::poll(Zone& zone) {
  const auto reading = read_integer(zone.folder + "/energy_uj");
  if (!reading) {
    give_up_on(zone, "cannot be read; since Linux 5.10 only root may, unless granted");
    return;
  }
  std::int64_t used = *reading - zone.last_reading;
  if (used < 0) used += zone.range.value_or(0);
  if (used < 0) give_up_on(zone, "wrapped, and its range is unknown");
  zone.microjoules += used;
  zone.last_reading = *reading;
}

void EnergyMeter::give_up_on(Zone& zone, const char* why) {
  zone.readable = false;
  if (!zone.is_dram) obstacle_ = counter_name(zone.folder) + " " + why;
}

Energy EnergyMeter::read(double wall_seconds, double cpu_seconds, std::size_t cpus) {
  poll();
  Energy energy;
  energy.reason = obstacle_;
  if (energy.reason.empty() && wall_seconds < kShortestMeasurableSeconds) {
    energy.reason = "the trial took under 10 ms, too little for RAPL counters";
  }
  double package_joules = 0;
  double dram_joules = 0;
  bool dram_is_whole = true;
  for (const Zone& zone : zones_) {
    const bool moved = zone.readable && zone.microjoules != 0;
    if (!moved && zone.is_dram) dram_is_whole = false;
    if (!moved && !zone.is_dram && energy.reason.empty())
      energy.reason = counter_name(zone.folder) + " did not move";
    (zone.is_dram ? dram_joules : package_joules) +=
        static_cast<double>(zone.microjoules) * kJoulesPerMicrojoule;
  }
  if (energy.reason.empty()) {
    energy.source = "rapl";
    energy.joules = package_joules;
    if (dram_is_whole && dram_joules > 0) energy.dram_joules = dram_joules;
  } else {
    energy.source = "estimated";
    energy.joules = kIdleWattsPerCpu * static_cast<double>(cpus) * wall_seconds +
                    (kBusyWattsPerCpu - kIdleWattsPerCpu) * cpu_seconds;
  }
  return energy;
}

}  // namespace headrace::detail
