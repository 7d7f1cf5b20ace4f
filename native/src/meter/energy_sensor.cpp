#include "headrace/meter/energy_sensor.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "headrace/platform/sysfs.hpp"

namespace headrace::detail {
namespace {

using Path = std::filesystem::path;
using Sensors = std::vector<EnergySensor>;
using Unit = EnergySensor::Unit;

/// Shorter names come first, so that hwmon2 is before hwmon10.
std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  std::error_code missing_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing_folder)) {
    entries.push_back(entry.path());
  }
  std::ranges::sort(entries, {},
                    [](const Path& path) { return std::pair(path.native().size(), path); });
  return entries;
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
          .path = device / file,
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

}  // namespace

Sensors rapl_sensors(const std::string& sysfs) {
  Sensors sensors;
  for (const Path& folder : entries_of(sysfs + "/class/powercap")) {
    // The intel-rapl-mmio zones repeat these; core, uncore and psys overlap the packages.
    if (!folder.filename().string().starts_with("intel-rapl:")) continue;
    const std::string name = read_line(folder / "name").value_or("");
    if (name != "dram" && !name.starts_with("package-")) continue;
    sensors.push_back({.name = "RAPL counter " + folder.filename().string(),
                       .zone = name == "dram" ? dram_zone(folder) : name,
                       .path = folder / "energy_uj",
                       .range = read_integer(folder / "max_energy_range_uj")});
  }
  return sensors;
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
  const auto reading = read_integer(sensor_.path);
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
