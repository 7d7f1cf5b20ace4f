#include "headrace/platform/work_clock.hpp"

#include <algorithm>
#include <utility>

namespace headrace::detail {
namespace {

/// No thread leaves its CPU and comes back in less.
constexpr Nanos kStretchWithoutSwitch = 2 * kMicrosecond;

/// So frequent reads spend little time on system calls. The next check corrects what they missed.
constexpr Nanos kLongestUncheckedRead = 20 * kMicrosecond;

constinit thread_local WorkClock* this_threads_work_clock = nullptr;

}  // namespace

WorkClock::WorkClock() noexcept {
  this_threads_work_clock = this;
  start();
}

WorkClock::~WorkClock() { this_threads_work_clock = nullptr; }

WorkClock* WorkClock::of_this_thread() noexcept { return this_threads_work_clock; }

Nanos WorkClock::read() noexcept {
  if (!is_running_) return before_stretch_;
  const Nanos stretch = now() - wall_at_start_;
  if (stretch < kLongestUncheckedRead) return before_stretch_ + stretch;
  const Pause checked(this);
  return before_stretch_;
}

void WorkClock::set_back_to(Nanos work) noexcept {
  const Pause pause(this);
  before_stretch_ = work;
}

void WorkClock::start() noexcept {
  is_running_ = true;
  cpu_at_start_ = thread_cpu_time();
  wall_at_start_ = now();
}

bool WorkClock::stop() noexcept {
  if (!std::exchange(is_running_, false)) return false;
  const Nanos stretch = now() - wall_at_start_;
  before_stretch_ += stretch < kStretchWithoutSwitch
                         ? stretch
                         : std::min(stretch, thread_cpu_time() - cpu_at_start_);
  return true;
}

}  // namespace headrace::detail
