#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headrace::detail {

struct Energy {
  double joules = 0;  ///< of the CPU packages; DRAM is apart
  std::optional<double> dram_joules;
  std::string source;  ///< "rapl" or "estimated"
  std::string reason;  ///< why it is an estimate
};

/// Adds up the RAPL counters under `sysfs`/class/powercap. They count whole sockets, not a process.
class EnergyMeter {
 public:
  explicit EnergyMeter(const std::string& sysfs);

  void start();

  /// A counter can wrap within minutes, and must be read at least once between two wraps.
  void poll();

  /// Why the counters cannot be used; empty if they can.
  [[nodiscard]] const std::string& obstacle() const noexcept { return obstacle_; }

  /// The energy since `start`, or else an estimate from the CPU time that `cpus` CPUs spent.
  [[nodiscard]] Energy read(double wall_seconds, double cpu_seconds, std::size_t cpus);

 private:
  struct Zone {
    std::string folder;
    bool is_dram = false;
    bool readable = true;
    std::optional<std::int64_t> range;
    std::int64_t last_reading = 0;
    std::int64_t microjoules = 0;
  };

  void poll(Zone& zone);
  void give_up_on(Zone& zone, const char* why);

  std::vector<Zone> zones_;
  std::string obstacle_;
};

}  // namespace headrace::detail
