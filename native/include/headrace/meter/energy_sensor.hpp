#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// A kernel file or a perf event that tells the energy or the power of a CPU package or of its
/// memory.
struct EnergySensor {
  enum class Unit : std::uint8_t { microjoules, microwatts };

  std::string name;  ///< for messages
  std::string zone;  ///< such as "package-0" or "dram-0"; sensors may share one
  std::function<std::optional<std::int64_t>()> read;
  Unit unit = Unit::microjoules;
  std::optional<std::int64_t> range = std::nullopt;  ///< at which a counter wraps

  [[nodiscard]] bool is_dram() const noexcept { return zone.starts_with("dram"); }
};

// Each returns sensors that do not overlap.

std::vector<EnergySensor> powercap_sensors(const std::string& sysfs);
/// The same RAPL counters, through perf's `power` events.
std::vector<EnergySensor> perf_sensors(const std::string& sysfs);
std::vector<EnergySensor> hwmon_sensors(const std::string& sysfs);

/// Docker and Podman lay an empty folder over the powercap zones, and leave the links to them.
bool powercap_is_masked(const std::string& sysfs);

/// Adds up what a sensor shows from one poll to the next.
class EnergyTally {
 public:
  explicit EnergyTally(EnergySensor sensor);

  void poll();

  /// Polls, and leaves out what was used since the poll before.
  void skip() {
    const double before = microjoules_;
    poll();
    microjoules_ = before;
  }

  void clear() noexcept { microjoules_ = 0; }

  [[nodiscard]] const EnergySensor& sensor() const noexcept { return sensor_; }
  [[nodiscard]] double joules() const noexcept { return microjoules_ / 1e6; }

  /// Why the sensor is no longer followed; empty while it is.
  [[nodiscard]] const std::string& fault() const noexcept { return fault_; }

 private:
  EnergySensor sensor_;
  std::optional<std::int64_t> last_reading_;
  Nanos last_time_ = 0;
  double microjoules_ = 0;
  std::string fault_;
};

}  // namespace headrace::detail
