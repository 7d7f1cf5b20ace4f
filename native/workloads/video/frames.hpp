#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

inline constexpr std::size_t kFrameSide = 64;
inline constexpr std::size_t kFramePixels = kFrameSide * kFrameSide;

/// Row by row; each pixel is a red, a green and a blue byte.
struct alignas(kCacheLine) RgbFrame {
  std::array<std::uint8_t, 3 * kFramePixels> bytes;
};

struct alignas(kCacheLine) GreyFrame {
  std::array<std::uint8_t, kFramePixels> pixels;
};

/// Frames of noise, so that no two have a row in common.
std::vector<RgbFrame> generate_clip(std::size_t frames, std::uint64_t seed);

/// The luma of ITU-R BT.601, to within one level.
void convert_to_grey(const RgbFrame& frame, GreyFrame& grey, VectorIsa isa) noexcept;

}  // namespace headrace::detail
