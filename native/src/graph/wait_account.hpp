#pragma once

#include <atomic>

#include "headrace/platform/clock.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/platform/work_clock.hpp"

namespace headrace::detail {

/// The time that one thread has spent on a kind of wait. Any thread can read it, also in mid-wait.
class WaitAccount {
 public:
  /// Runs `wait`, and returns how long it took.
  template <class Wait>
  Nanos time(Wait wait) {
    const WorkClock::Pause pause(paused_clock_);
    const Nanos before = word_.load(std::memory_order_relaxed);
    const Nanos start = now();
    word_.store(before - start, std::memory_order_relaxed);
    wait();
    const Nanos duration = now() - start;
    word_.store(before + duration, std::memory_order_relaxed);
    return duration;
  }

  /// From now on, waits pause `clock`.
  void leave_out_of(WorkClock& clock) noexcept { paused_clock_ = &clock; }

  /// Starts a wait that never ends.
  void wait_for_ever() noexcept { word_.store(total() - now(), std::memory_order_relaxed); }

  [[nodiscard]] Nanos total() const noexcept {
    const Nanos word = word_.load(std::memory_order_relaxed);
    return word < 0 ? word + now() : word;
  }

 private:
  /// The total; during a wait, less the time of its start, which makes it negative.
  std::atomic<Nanos> word_{0};
  WorkClock* paused_clock_ = nullptr;
};

struct alignas(kFalseSharingRange) WaitAccounts {
  WaitAccount idle;     ///< for input, or for a tuple to be due
  WaitAccount blocked;  ///< for room
  WaitAccount paused;   ///< the part of `idle` in which the stream was paused, or had ended
};

}  // namespace headrace::detail
