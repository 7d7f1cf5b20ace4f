#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "headrace/meter/energy.hpp"
#include "headrace/meter/usage.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// Everything that is measured of the whole process and the machine. Any thread may call it.
class Meters {
 public:
  /// Probes the machine and notes the baseline of memory, so the input should be loaded by now.
  explicit Meters(const Settings& settings);

  /// Returns the time from which the trial counts.
  Nanos start();
  void poll();
  void stop();

  [[nodiscard]] Nanos wall() const noexcept { return wall_; }

  void report(Report& report, std::uint64_t tuples, std::size_t threads) const;

 private:
  RunOptions run_;
  std::vector<int> cpus_;
  std::size_t cores_;
  std::optional<double> round_trip_;
  std::optional<std::int64_t> baseline_bytes_;
  std::optional<std::int64_t> peak_bytes_;

  std::mutex mutex_;
  EnergyMeter energy_meter_;
  Nanos started_ = 0;
  Nanos wall_ = 0;
  Usage usage_;
  CpuTicks ticks_;
  std::optional<double> steal_share_;
  Energy energy_;
};

}  // namespace headrace::detail
