#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "headrace/meter/energy_sensor.hpp"
#include "headrace/platform/clock.hpp"

namespace headrace::detail {

struct Energy {
  double joules = 0;  ///< of the CPU packages; DRAM is apart
  std::optional<double> dram_joules;
  std::map<std::string, double> zone_joules;  ///< of each package and DRAM that was measured
  std::string source;                         ///< "rapl", "hwmon" or "estimated"
  std::string reason;                         ///< why it is an estimate

  [[nodiscard]] bool is_measured() const noexcept { return reason.empty(); }
};

/// A model of `cpus` CPUs, for machines that cannot measure.
double estimated_joules(double wall_seconds, double cpu_seconds, std::size_t cpus) noexcept;

/// Adds up the RAPL counters under `sysfs`, through powercap or else perf, or if they cannot be
/// read its hwmon sensors. They count whole sockets, not a process.
class EnergyMeter {
 public:
  explicit EnergyMeter(const std::string& sysfs);

  void start();

  /// Goes on from the last reading, and leaves out all since then.
  void resume();

  /// A counter can wrap within minutes, and a sensor of power forgets what it showed before.
  void poll();

  /// How often to poll if the sensors show power; nothing if they count energy themselves.
  [[nodiscard]] std::optional<Nanos> integration_period() const noexcept;

  /// Why the sensors cannot be used; empty if they can.
  [[nodiscard]] std::string obstacle() const;

  /// What the packages' sensors counted from `start` to the last poll, whether they work or not.
  [[nodiscard]] double counted_joules() const noexcept;

  /// The energy since `start`, or else an estimate from the CPU time that `cpus` CPUs spent.
  [[nodiscard]] Energy read(double wall_seconds, double cpu_seconds, std::size_t cpus);

  /// Starts over, sleeps through `span` and reads. It takes no time if there is an obstacle.
  Energy sleep_and_read(Nanos span);

 private:
  std::string source_;
  std::vector<EnergyTally> tallies_;
  std::string obstacle_;  // why there are no tallies
};

}  // namespace headrace::detail
