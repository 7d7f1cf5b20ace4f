#pragma once

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "headrace/meter/counters.hpp"
#include "headrace/meter/disturbance.hpp"
#include "headrace/meter/energy.hpp"
#include "headrace/meter/usage.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"
#include "trial/ticker.hpp"
#include "trial/timeline.hpp"

namespace headrace::detail {

/// A moment that a profiler can find in its own record, by the time or by `headrace_mark`.
struct ProfileMark {
  Nanos time = 0;
  std::int64_t number = 0;
};

/// What the meters show, some time after their start.
struct Reading {
  Nanos wall = 0;
  Usage usage;
  Nanos meters_cpu = 0;  ///< the part of it that went to the threads which poll the meters
  Energy energy;
  CpuAccount cpus;
  std::optional<std::int64_t> peak_bytes;
  std::int64_t grown_bytes = 0;     ///< what resident memory, or its peak, rose by
  std::vector<Snapshot> snapshots;  ///< empty unless the trial is sampled
  Counts counts;
  std::map<std::string, std::int64_t> counts_of_parts;
  ProfileMark first;
  ProfileMark last;
};

/// A cheap look at a trial while it runs.
struct Checkpoint {
  Nanos time = 0;
  std::uint64_t tuples = 0;
  Usage usage;

  static Checkpoint after(std::uint64_t tuples) noexcept {
    return {now(), tuples, Usage::so_far()};
  }
};

/// How far a turn got, by one count of tuples.
struct TurnProgress {
  std::uint64_t tuples_before = 0;
  std::array<Checkpoint, 2> second_half;  ///< at its start, and at its end
  Nanos stopped = 0;                      ///< when it began to drain
};

/// Everything that is measured of the whole process and the machine. Any thread may call it.
class Meters {
 public:
  /// Probes the machine and notes the baseline of memory, so the input should be loaded by now,
  /// and none of the workload's threads should run yet.
  explicit Meters(const Settings& settings);

  /// `progress` is called from any thread, until this is called again.
  void watch(std::function<Progress()> progress) {
    const std::scoped_lock lock(mutex_);
    progress_ = std::move(progress);
  }

  /// Says how many threads do the work, before the first start. Pinned ones take the first CPUs.
  void place(std::size_t threads, bool may_be_pinned = true);

  void add_to_baseline(std::size_t bytes);

  /// Starts over, and returns the time from which the meters count.
  Nanos start();
  Reading read();

  /// Goes on from `so_far`, their last reading, and leaves out all since then. Returns the time.
  Nanos resume(const Reading& so_far);

  /// Calls `is_done_by` with one near deadline after another, until it returns true, and returns
  /// how long the process stood still meanwhile. Only for the thread that made the meters.
  Nanos await(const std::function<bool(Nanos deadline)>& is_done_by);

  [[nodiscard]] std::size_t threads() const noexcept { return threads_; }

  /// The cores that the threads can keep busy.
  [[nodiscard]] std::size_t busy_cores() const noexcept { return std::min(threads_, cores_); }
  [[nodiscard]] std::size_t cores() const noexcept { return cores_; }

  [[nodiscard]] std::optional<std::int64_t> baseline_bytes() const noexcept {
    return baseline_bytes_;
  }
  [[nodiscard]] const EnergyMeter& energy() const noexcept { return energy_; }

  void report(Report& report, const Reading& reading, std::uint64_t tuples) const;

 private:
  void measure_idle_power();
  Nanos tick();
  Nanos cpu_of_polling_threads();
  [[nodiscard]] Usage exact_usage() const;
  ProfileMark mark(Nanos time);
  [[nodiscard]] Snapshot snapshot(Nanos time, Nanos cpu) const;

  RunOptions run_;
  std::vector<int> cpus_;
  std::size_t cores_;
  std::size_t threads_ = 1;
  std::vector<int> used_cpus_ = cpus_;
  StopDetector stops_;
  std::optional<double> round_trip_;
  std::optional<std::int64_t> baseline_bytes_;
  std::optional<double> idle_watts_;
  std::optional<Nanos> sampling_interval_;
  bool is_profiled_;
  pthread_t awaiting_thread_ = pthread_self();

  std::mutex mutex_;
  std::function<Progress()> progress_;
  EnergyMeter energy_;
  Counters counters_;
  std::int64_t marks_ = 0;
  ProfileMark started_;
  Nanos paused_ = 0;
  std::vector<clockid_t> thread_clocks_;
  Usage usage_at_start_;
  Nanos polling_cpu_at_start_ = 0;
  std::map<std::string, std::int64_t> counts_of_parts_at_start_;
  CpuTicks ticks_at_start_;
  std::int64_t bytes_at_start_ = 0;
  std::int64_t peak_at_start_ = 0;
  std::optional<Timeline> timeline_;

  std::optional<Ticker> ticker_;  // last, so that its thread is gone before anything that it uses
};

}  // namespace headrace::detail
