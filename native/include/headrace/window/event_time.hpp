#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "headrace/window/windows.hpp"

namespace headrace::detail {

/// What the stages after a clock need of it.
struct ClockTask {
  std::vector<Windows> windows;  ///< the watermark goes out when it passes the end of any of these
  Position lateness = 0;
  Position headroom = 0;  ///< a time this near the limits of int64 is a `std::overflow_error`
  bool keeps_row_stamps = false;  ///< some results are caused by rows, and not by the watermark
  std::atomic<std::uint64_t>* late_rows = nullptr;
};

/// How far one source's event time has come: which rows are late, and when a watermark is due.
class EventTime {
 public:
  explicit EventTime(ClockTask task);

  [[nodiscard]] Position latest() const noexcept { return latest_; }
  [[nodiscard]] Position lateness() const noexcept { return task_.lateness; }

  /// Rows before it are late.
  [[nodiscard]] Position watermark() const noexcept { return watermark_at(latest_); }

  /// Moves on to the time of a row, and counts that row if it is late.
  bool admit(Position time) {
    if (time < -widest_time_ || time > widest_time_) [[unlikely]] {
      throw_out_of_range(time);
    }
    latest_ = std::max(latest_, time);
    const bool is_timely = time >= watermark();
    late_rows_ += is_timely ? 0 : 1;
    return is_timely;
  }

  /// Moves on to a time that need not be a row's.
  void reach(Position time) noexcept { latest_ = std::max(latest_, std::min(time, widest_time_)); }

  /// A row before this time ends no window, and is not too late for 64 bits.
  [[nodiscard]] Position quiet_until() const noexcept { return quiet_until_; }

  [[nodiscard]] bool has_ended_a_window() const noexcept { return latest_ >= quiet_until_; }
  [[nodiscard]] bool has_advanced() const noexcept { return watermark() > sent_; }

  /// Returns the watermark, for the caller to send.
  Position take_watermark() noexcept;

  /// Adds those since the last call to the task's count.
  void report_late_rows() noexcept { *task_.late_rows += std::exchange(late_rows_, 0); }

 private:
  [[nodiscard]] Position watermark_at(Position latest) const noexcept {
    return std::max(latest, task_.lateness - widest_time_) - task_.lateness;
  }

  [[noreturn]] static void throw_out_of_range(Position time);

  ClockTask task_;
  Position widest_time_;
  Position latest_ = -widest_time_;
  Position sent_ = -widest_time_;
  Position quiet_until_ = kBeforeAll;
  std::uint64_t late_rows_ = 0;
};

}  // namespace headrace::detail
