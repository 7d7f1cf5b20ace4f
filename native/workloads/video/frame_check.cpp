#include "video/frame_check.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::detail {
namespace {

GreyFrame naive_grey(const RgbFrame& frame) {
  GreyFrame grey{};
  for (std::size_t pixel = 0; pixel < kFramePixels; ++pixel) {
    const std::uint8_t* rgb = &frame.bytes[3 * pixel];
    grey.pixels[pixel] =
        static_cast<std::uint8_t>(std::lround(0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]));
  }
  return grey;
}

std::string wrong_pixels(std::uint64_t number, std::size_t row) {
  return "frame " + std::to_string(number) + " has a wrong pixel in row " + std::to_string(row);
}

}  // namespace

FrameCheck::FrameCheck(std::span<const RgbFrame> clip, const FrameRing& ring)
    : clip_(clip), ring_(ring), expected_(clip.size()) {
  std::ranges::transform(clip, expected_.begin(), naive_grey);
}

void FrameCheck::see(const FrameTicket& ticket) {
  const std::uint64_t turn = seen_++;
  if (!first_fault_.empty()) return;
  const std::size_t row = turn / clip_.size() % kFrameSide;
  if (ticket.number != turn || ticket.frame != &clip_[turn % clip_.size()]) {
    first_fault_ = "another frame came in the place of frame " + std::to_string(turn);
  } else if (!row_is_right(turn, row)) {
    first_fault_ = wrong_pixels(turn, row);
  }
}

std::string FrameCheck::fault(std::uint64_t sent) const {
  if (!first_fault_.empty()) return first_fault_;
  if (seen_ != sent) return "got " + std::to_string(seen_) + " frames, not " + std::to_string(sent);
  for (auto number = sent - std::min<std::uint64_t>(sent, FrameRing::kFrames); number < sent;
       ++number) {
    for (std::size_t row = 0; row < kFrameSide; ++row) {
      if (!row_is_right(number, row)) return wrong_pixels(number, row);
    }
  }
  return "";
}

bool FrameCheck::row_is_right(std::uint64_t number, std::size_t row) const noexcept {
  const std::uint8_t* got = &ring_[number].pixels[row * kFrameSide];
  const std::uint8_t* expected = &expected_[number % expected_.size()].pixels[row * kFrameSide];
  std::uint8_t worst = 0;
  for (std::size_t pixel = 0; pixel < kFrameSide; ++pixel) {
    const std::uint8_t high = std::max(got[pixel], expected[pixel]);
    const std::uint8_t low = std::min(got[pixel], expected[pixel]);
    worst = std::max(worst, static_cast<std::uint8_t>(high - low));
  }
  return worst <= 1;
}

}  // namespace headrace::detail
