#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "headrace/meter/energy.hpp"
#include "headrace/meter/usage.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// What the meters show, some time after their start.
struct Reading {
  Nanos wall = 0;
  Usage usage;
  Energy energy;
  std::optional<double> steal_share;
  std::optional<std::int64_t> peak_bytes;
};

/// How far a workload has come.
struct Progress {
  std::uint64_t tuples = 0;
  std::optional<std::uint64_t> offered{};
  std::optional<std::size_t> nonblocking_channels{};
};

/// Everything that is measured of the whole process and the machine. Any thread may call it.
class Meters {
 public:
  /// Probes the machine and notes the baseline of memory, so the input should be loaded by now.
  explicit Meters(const Settings& settings);

  /// `progress` is called from any thread, until this is called again.
  void watch(std::function<Progress()> progress) {
    const std::scoped_lock lock(mutex_);
    progress_ = std::move(progress);
  }

  /// Starts over, and returns the time from which the meters count.
  Nanos start();
  void poll();
  Reading read();

  [[nodiscard]] std::size_t cores() const noexcept { return cores_; }

  void report(Report& report, const Reading& reading, std::uint64_t tuples) const;

 private:
  RunOptions run_;
  std::vector<int> cpus_;
  std::size_t cores_;
  std::optional<double> round_trip_;
  std::optional<std::int64_t> baseline_bytes_;

  std::mutex mutex_;
  std::function<Progress()> progress_;
  EnergyMeter energy_;
  Nanos started_ = 0;
  Usage usage_at_start_;
  CpuTicks ticks_at_start_;
};

}  // namespace headrace::detail
