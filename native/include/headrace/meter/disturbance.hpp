#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "headrace/meter/usage.hpp"
#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// What is known of a trial's CPUs over its timed part.
struct CpuAccount {
  Nanos wall = 0;
  Nanos own = 0;           ///< CPU time of all of the trial's threads
  Nanos queued = 0;        ///< how long they waited for a CPU, as far as that is known
  Nanos stopped = 0;       ///< how long the trial stood still
  CpuTicks ticks;          ///< of the CPUs that its threads could run on
  double needed = 1;       ///< how many of those it had use for
  std::int64_t spans = 1;  ///< that `ticks` were added up from, each with its own rounding
};

/// Above this share, a trial is disturbed.
inline constexpr double kMostDisturbance = 0.1;

/// The share of the needed CPUs' time that steal, stops and other processes took. It errs low, so
/// that the kernel's rounding disturbs no trial. Nothing if the trial was too short to tell.
std::optional<double> disturbance_of(const CpuAccount& account);

/// How long a thread has waited for a CPU so far, given its folder in /proc; 0 if that is unknown.
Nanos time_queued(const std::string& folder = "/proc/thread-self");

/// Notices that its process stood still, as under SIGSTOP or in a paused container. The thread that
/// made it then wakes late, by more than it had to wait for a CPU.
class StopDetector {
 public:
  /// The least that it stood still in a sleep that should have ended by `deadline`.
  Nanos stop_since(Nanos deadline);

 private:
  Nanos queued_ = time_queued();
};

}  // namespace headrace::detail
