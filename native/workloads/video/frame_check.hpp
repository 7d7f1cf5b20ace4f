#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "video/frame_ring.hpp"

namespace headrace::detail {

/// Compares the output with a clip that is sent over and over.
class alignas(kFalseSharingRange) FrameCheck {
 public:
  FrameCheck(std::span<const RgbFrame> clip, const FrameRing& ring);

  /// Checks the frame's turn, and one row of it: all rows would cost as much as converting them.
  void see(const FrameTicket& ticket);

  [[nodiscard]] std::uint64_t seen() const noexcept { return seen_; }

  /// Also checks every pixel that is still on the ring. Empty if all is right.
  [[nodiscard]] std::string fault(std::uint64_t sent) const;

 private:
  [[nodiscard]] bool row_is_right(std::uint64_t number, std::size_t row) const noexcept;

  std::span<const RgbFrame> clip_;
  const FrameRing& ring_;
  std::vector<GreyFrame> expected_;
  std::uint64_t seen_ = 0;
  std::string first_fault_;
};

}  // namespace headrace::detail
