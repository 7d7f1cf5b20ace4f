#pragma once

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// The work of a thread that shares its core: the time for which it runs outside its pauses. Only
/// the thread that makes it may use it.
///
/// A read of the CPU clock is a system call, which may take longer than the work between two
/// pauses. So the wall clock times a stretch, and the CPU clock caps one that lost its core.
class WorkClock {
 public:
  /// Pauses may nest. One of no clock does nothing.
  class Pause {
   public:
    explicit Pause(WorkClock* clock) noexcept
        : stopped_(clock != nullptr && clock->stop() ? clock : nullptr) {}
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
      if (stopped_ != nullptr) stopped_->start();
    }

   private:
    WorkClock* const stopped_;
  };

  WorkClock() noexcept;
  WorkClock(const WorkClock&) = delete;
  WorkClock& operator=(const WorkClock&) = delete;
  ~WorkClock();

  /// Null if it has none. A user's file has its own copy of the library, which knows of none.
  [[nodiscard]] static WorkClock* of_this_thread() noexcept;

  [[nodiscard]] Nanos read() noexcept;
  void set_back_to(Nanos work) noexcept;

 private:
  void start() noexcept;

  /// False if it was not running.
  bool stop() noexcept;

  Nanos before_stretch_ = 0;
  Nanos wall_at_start_ = 0;
  Nanos cpu_at_start_ = 0;
  bool is_running_ = false;
};

}  // namespace headrace::detail
