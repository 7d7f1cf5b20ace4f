#pragma once

#include <algorithm>
#include <cstdint>

namespace headrace::detail {

/// Picks blocks at random, since a fixed stride could fall in step with the slide.
class Sampler {
 public:
  explicit Sampler(std::uint64_t seed = 0) : state_(seed) {}

  /// The next block is picked, and after it one in so many.
  void pick_one_in(std::uint64_t blocks) noexcept {
    longest_gap_ = 2 * std::max<std::uint64_t>(blocks, 1) - 1;
    until_next_ = 1;
  }

  /// How many blocks it takes to get to the next that is picked, with that one.
  [[nodiscard]] std::uint64_t until_next() const noexcept { return until_next_; }

  /// Passes over blocks that would not be picked, at most `most`, and returns how many.
  std::uint64_t skip(std::uint64_t most) noexcept {
    const std::uint64_t skipped = std::min(until_next_ - 1, most);
    until_next_ -= skipped;
    return skipped;
  }

  bool pick() noexcept {
    if (--until_next_ != 0) [[likely]] {
      return false;
    }
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    until_next_ = 1 + ((state_ >> 32) * longest_gap_ >> 32);
    return true;
  }

 private:
  std::uint64_t longest_gap_ = 1;
  std::uint64_t until_next_ = 1;
  std::uint64_t state_;
};

}  // namespace headrace::detail
