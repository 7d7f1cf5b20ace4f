#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "video/frames.hpp"

namespace headrace::detail {

/// What passes through the farm. The pixels stay where they are.
struct FrameTicket {
  std::uint64_t number;
  const RgbFrame* frame;
};

/// The output video: a ring of the latest grey frames. A frame enters the farm only once its place
/// here is free, which bounds memory however far one worker falls behind.
class FrameRing {
 public:
  static constexpr std::size_t kFrames = 8192;

  [[nodiscard]] GreyFrame& operator[](std::uint64_t number) { return frames_[number % kFrames]; }
  [[nodiscard]] const GreyFrame& operator[](std::uint64_t number) const {
    return frames_[number % kFrames];
  }

  /// The frames before `number` have been seen.
  void release_before(std::uint64_t number) noexcept {
    released_.store(number, std::memory_order_release);
  }

  /// The first frame that has no place yet.
  [[nodiscard]] std::uint64_t limit() const noexcept {
    return released_.load(std::memory_order_acquire) + kFrames;
  }

 private:
  std::vector<GreyFrame> frames_{kFrames};
  alignas(kFalseSharingRange) std::atomic<std::uint64_t> released_{0};
};

}  // namespace headrace::detail
