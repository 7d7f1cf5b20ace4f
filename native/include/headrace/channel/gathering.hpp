#pragma once

#include <algorithm>
#include <cstddef>

#include "headrace/platform/clock.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// A receiver on its sender's heels takes every cache line away while it is being written, and
/// both crawl. So in dense traffic, which is a run of items with no long wait, a polling receiver
/// pauses to let some gather. Sparse traffic is never held up.
class Gathering {
 public:
  explicit Gathering(std::size_t capacity) noexcept
      : capacity_(capacity),
        longest_(std::min(kLongestPause, kPausePerSlot * static_cast<Nanos>(capacity))) {}

  void note_items(std::size_t items) noexcept { dense_run_ += items; }

  void note_wait(Nanos wait) noexcept {
    if (wait > kLongWait) dense_run_ = 0;
  }

  /// For a receiver that takes all that it finds at one look. Each look costs the sender a cache
  /// miss, so the pause is fitted until a look finds the channel half full.
  void fit_to(std::size_t found) noexcept {
    pause_ = 2 * found > capacity_ ? pause_ * 7 / 8 : std::min(longest_, pause_ + pause_ / 16 + 4);
  }

  [[nodiscard]] bool is_worthwhile() const noexcept {
    return dense_run_ >= kShortestDenseRun && capacity_ >= kLeastCapacity &&
           pause_ >= kShortestPause;
  }

  void pause() const noexcept {
    for (const Nanos end = now() + pause_; now() < end;) cpu_relax();
  }

 private:
  static constexpr std::size_t kShortestDenseRun = 64;
  static constexpr std::size_t kLeastCapacity = 8;
  static constexpr Nanos kShortestPause = 50;
  static constexpr Nanos kLongWait = 600;
  static constexpr Nanos kLongestPause = 8 * kMicrosecond;
  static constexpr Nanos kPausePerSlot = 10;

  std::size_t capacity_;
  Nanos longest_;
  Nanos pause_ = longest_;
  std::size_t dense_run_ = 0;
};

}  // namespace headrace::detail
