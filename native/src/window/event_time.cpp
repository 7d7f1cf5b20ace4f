#include "headrace/window/event_time.hpp"

#include <limits>
#include <stdexcept>
#include <string>

namespace headrace::detail {

EventTime::EventTime(ClockTask task)
    : task_(std::move(task)), widest_time_(std::numeric_limits<Position>::max() - task_.headroom) {}

Position EventTime::take_watermark() noexcept {
  sent_ = watermark();
  // With no headroom, the last instant itself is left to the slow path.
  quiet_until_ = widest_time_ + (task_.headroom != 0 ? 1 : 0);
  for (const Windows& windows : task_.windows) {
    Position ends_it = 0;
    if (!__builtin_add_overflow(windows.first_start(0, sent_) + windows.length(), task_.lateness,
                                &ends_it)) {
      quiet_until_ = std::min(quiet_until_, ends_it);
    }
  }
  return sent_;
}

void EventTime::throw_out_of_range(Position time) {
  throw std::overflow_error("the time " + std::to_string(time) +
                            " is too near the limit of 64-bit integers for its windows' bounds");
}

}  // namespace headrace::detail
