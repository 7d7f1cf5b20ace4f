#include "headrace/meter/energy_sensor.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <system_error>
#include <utility>

#include "headrace/meter/perf_event.hpp"
#include "headrace/platform/cpu_places.hpp"
#include "headrace/platform/sysfs.hpp"

namespace headrace::detail {
namespace {

using Path = std::filesystem::path;
using Sensors = std::vector<EnergySensor>;
using Unit = EnergySensor::Unit;

// More than a package uses between two reads, and a tiny part of a counter's range.
constexpr std::int64_t kAlikeMicrojoules = 2'000'000;

std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  for (const std::string& name : entries_in(folder)) entries.push_back(folder / name);
  return entries;
}

auto reader_of(const Path& file) {
  return [file] { return read_integer(file); };
}

/// What follows `prefix` in the file's first line, if it starts so.
std::optional<std::string> text_after(const std::string& prefix, const Path& file) {
  const std::string line = read_line(file).value_or("");
  if (!line.starts_with(prefix)) return std::nullopt;
  return line.substr(prefix.size());
}

/// DRAM is named after its package: the zone intel-rapl:0:1 is a child of intel-rapl:0.
std::string dram_zone(const Path& folder) {
  const std::string name = folder.filename();
  const Path parent = folder.parent_path() / name.substr(0, name.rfind(':'));
  return "dram-" +
         text_after("package-", parent / "name").value_or(name.substr(name.find(':') + 1));
}

EnergySensor hwmon_sensor(const Path& device, const std::string& file, const std::string& socket,
                          Unit unit) {
  return {.name = "hwmon sensor " + (device.filename() / file).string(),
          .zone = "package-" + socket,
          .read = reader_of(device / file),
          .unit = unit};
}

/// The counters of single cores are parts of their socket's.
void add_amd(const Path& device, Sensors& sensors) {
  for (const Path& label : entries_of(device)) {
    const std::string file = label.filename();
    if (!file.starts_with("energy") || !file.ends_with("_label")) continue;
    if (const auto socket = text_after("Esocket", label)) {
      const std::string input = file.substr(0, file.find('_')) + "_input";
      sensors.push_back(hwmon_sensor(device, input, *socket, Unit::microjoules));
    }
  }
}

/// Other meters of this driver cover a part of a socket, a GPU as well, or the whole machine.
void add_grace(const Path& device, Sensors& sensors) {
  for (const std::string folder : {"", "device/"}) {
    const Path label = device / (folder + "power1_oem_info");
    if (const auto socket = text_after("Grace Power Socket ", label)) {
      sensors.push_back(hwmon_sensor(device, folder + "power1_average", *socket, Unit::microwatts));
      return;
    }
  }
}

/// A device is one socket, whose cores and I/O are metered apart.
void add_ampere(const Path& device, int socket, Sensors& sensors) {
  for (const std::string channel : {"power1", "power2"}) {
    const auto label = read_line(device / (channel + "_label"));
    if (label != "CPU power" && label != "IO power") continue;
    sensors.push_back(
        hwmon_sensor(device, channel + "_input", std::to_string(socket), Unit::microwatts));
  }
}

/// AMD's and Hygon's packages have one counter. Kernels from 6.9 until the fix of July 2024 list
/// it once for each die, as they rightly do where Intel's dies have counters of their own.
std::optional<bool> vendor_counts_packages(const std::string& cpuinfo) {
  std::ifstream file(cpuinfo);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("vendor_id")) continue;
    return line.ends_with("AuthenticAMD") || line.ends_with("HygonGenuine");
  }
  return std::nullopt;
}

/// `one` is read on both sides of `other`, in case this thread is held up in between.
bool read_alike(const EnergySensor& one, const EnergySensor& other) {
  const std::int64_t before = one.read().value_or(0);
  const std::int64_t between = other.read().value_or(0);
  const std::int64_t after = one.read().value_or(0);
  return std::min(std::abs(between - before), std::abs(after - between)) <= kAlikeMicrojoules;
}

std::string without_die(const std::string& zone) { return zone.substr(0, zone.find("-die-")); }

/// Keeps one die's sensor for each package, if `share` says that two dies have one counter.
template <class Share>
Sensors without_repeats(Sensors sensors, Share share) {
  std::map<std::string, Sensors> dies;
  for (const EnergySensor& sensor : sensors) dies[without_die(sensor.zone)].push_back(sensor);
  const auto divided = std::ranges::find_if(dies, [](const auto& package) {
    return package.first.starts_with("package") && package.second.size() > 1;
  });
  if (divided == dies.end() || !share(divided->second[0], divided->second[1])) return sensors;
  sensors.clear();
  for (auto& [zone, repeats] : dies) sensors.emplace_back(std::move(repeats.front())).zone = zone;
  return sensors;
}

/// The zones of `cpus` in powercap's words, such as "0" or "0-die-1".
std::vector<std::string> zone_numbers(const std::vector<int>& cpus, const std::string& sysfs) {
  std::vector<std::string> packages;
  for (const CpuPlace& place : places_of(cpus, sysfs))
    packages.push_back(std::to_string(place.socket));
  std::vector<std::string> zones;
  for (auto package = packages.begin(); package != packages.end(); ++package) {
    const auto die = std::count(packages.begin(), package, *package);
    const bool has_dies = std::ranges::count(packages, *package) > 1;
    zones.push_back(has_dies ? *package + "-die-" + std::to_string(die) : *package);
  }
  return zones;
}

/// `event` is a file such as energy-pkg. The kernel keeps its count from wrapping.
void add_power_event(const Path& event, const std::string& zone, int cpu, Sensors& sensors) {
  const auto type = read_integer(event.parent_path().parent_path() / "type");
  const auto code = text_after("event=", event);
  double joules_per_count = 0;
  std::ifstream(event.string() + ".scale") >> joules_per_count;
  if (!type || !code) return;
  perf_event_attr attributes{};
  attributes.type = static_cast<std::uint32_t>(*type);
  attributes.config = std::strtoull(code->c_str(), nullptr, 0);
  const auto counter = std::make_shared<PerfEvent>(attributes, cpu);
  const auto read = [counter, joules_per_count]() -> std::optional<std::int64_t> {
    const auto state = counter->read();
    if (!state) return std::nullopt;
    return std::llround(static_cast<double>(state->events) * joules_per_count * 1e6);
  };
  sensors.push_back(
      {.name = "perf event power/" + event.filename().string(), .zone = zone, .read = read});
}

}  // namespace

Sensors powercap_sensors(const std::string& sysfs) {
  Sensors sensors;
  for (const Path& folder : entries_of(sysfs + "/class/powercap")) {
    // The intel-rapl-mmio zones repeat these; core, uncore and psys overlap the packages.
    if (!folder.filename().string().starts_with("intel-rapl:")) continue;
    const std::string name = read_line(folder / "name").value_or("");
    if (name != "dram" && !name.starts_with("package-")) continue;
    sensors.push_back({.name = "RAPL counter " + folder.filename().string(),
                       .zone = name == "dram" ? dram_zone(folder) : name,
                       .read = reader_of(folder / "energy_uj"),
                       .range = read_integer(folder / "max_energy_range_uj")});
  }
  return without_repeats(std::move(sensors),
                         [&](const EnergySensor& one, const EnergySensor& other) {
                           const auto known = vendor_counts_packages(sysfs + "/../proc/cpuinfo");
                           return known ? *known : read_alike(one, other);
                         });
}

bool powercap_is_masked(const std::string& sysfs) {
  std::error_code missing;
  const auto leads_nowhere = [&](const Path& link) {
    return !std::filesystem::exists(link, missing);
  };
  return std::filesystem::is_empty(sysfs + "/devices/virtual/powercap", missing) ||
         std::ranges::any_of(entries_of(sysfs + "/class/powercap"), leads_nowhere);
}

Sensors perf_sensors(const std::string& sysfs) {
  const Path unit = sysfs + "/bus/event_source/devices/power";
  const std::vector<int> cpus = read_cpu_list(unit / "cpumask");
  const std::vector<std::string> zones = zone_numbers(cpus, sysfs);
  Sensors sensors;
  for (std::size_t i = 0; i < cpus.size(); ++i) {
    add_power_event(unit / "events/energy-pkg", "package-" + zones[i], cpus[i], sensors);
    add_power_event(unit / "events/energy-ram", "dram-" + zones[i], cpus[i], sensors);
  }
  // Events count from their opening, so they all read alike at first.
  return without_repeats(std::move(sensors), [&](const EnergySensor&, const EnergySensor&) {
    const auto known = vendor_counts_packages(sysfs + "/../proc/cpuinfo");
    return known ? *known : vendor_counts_packages("/proc/cpuinfo").value_or(false);
  });
}

Sensors hwmon_sensors(const std::string& sysfs) {
  Sensors sensors;
  int ampere_sockets = 0;
  for (const Path& device : entries_of(sysfs + "/class/hwmon")) {
    auto driver = read_line(device / "name");
    if (!driver) driver = read_line(device / "device/name");
    if (driver == "amd_energy") add_amd(device, sensors);
    if (driver == "power_meter") add_grace(device, sensors);
    if (driver == "apm_xgene") add_ampere(device, ampere_sockets++, sensors);
  }
  return sensors;
}

EnergyTally::EnergyTally(EnergySensor sensor) : sensor_(std::move(sensor)) { poll(); }

void EnergyTally::poll() {
  if (!fault_.empty()) return;
  const auto reading = sensor_.read();
  const Nanos time = now();
  if (!reading || *reading < 0) {
    fault_ = sensor_.name + " cannot be read";
    if (sensor_.unit == Unit::microjoules) fault_ += "; usually only root may, unless granted";
    return;
  }
  const auto earlier = std::exchange(last_reading_, reading);
  const Nanos span = time - std::exchange(last_time_, time);
  if (!earlier) return;

  if (sensor_.unit == Unit::microwatts) {
    const double mean = (static_cast<double>(*earlier) + static_cast<double>(*reading)) / 2;
    microjoules_ += mean * to_seconds(span);
    return;
  }
  std::int64_t used = *reading - *earlier;
  if (used < 0 && sensor_.range > 0) used += sensor_.range.value_or(0);
  if (used < 0) {
    fault_ = sensor_.name + " wrapped, and its range is unknown";
  } else {
    microjoules_ += static_cast<double>(used);
  }
}

}  // namespace headrace::detail
