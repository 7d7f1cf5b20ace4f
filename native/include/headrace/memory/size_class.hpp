#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

namespace headrace::detail {

/// Block sizes: multiples of 16 up to 128, then four to a doubling. A class's size is a multiple
/// of every power of two that divides a request in it, so aligned slabs give aligned blocks.
struct SizeClasses {
  static constexpr std::size_t kLargest = std::size_t{1} << 20;
  static constexpr std::size_t kCount = 60;

  /// `bytes` is from 1 to `kLargest`.
  static constexpr std::size_t index_of(std::size_t bytes) noexcept {
    const auto shift = static_cast<std::size_t>(std::bit_width((bytes - 1) | 64U)) - 3;
    return 4 * (shift - 4) + ((bytes - 1) >> shift);
  }

  static constexpr std::size_t size_of(std::size_t index) noexcept {
    const std::size_t doublings = std::max<std::size_t>(index / 4, 1) - 1;
    return (index - 4 * doublings + 1) << (doublings + 4);
  }
};

static_assert(SizeClasses::index_of(SizeClasses::kLargest) == SizeClasses::kCount - 1);
static_assert(SizeClasses::size_of(SizeClasses::kCount - 1) == SizeClasses::kLargest);

}  // namespace headrace::detail
