#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "signatures/matcher.hpp"

namespace headrace::detail {

/// Skips bytes at which no signature starts. It is a Bloom filter of the short strings that begin
/// in each signature's first `stride` bytes, so one probe rules out `stride` starts.
class StartFilter {
 public:
  explicit StartFilter(const Signatures& signatures) {
    const std::size_t shortest = std::ranges::min_element(signatures, {}, [](const auto& bytes) {
                                   return bytes.size();
                                 })->size();
    stride_ = std::clamp(shortest, kShortestGram, kShortestGram + kLongestStride - 1) -
              (kShortestGram - 1);
    gram_ = std::min(sizeof(Word), shortest - (stride_ - 1));
    std::memset(&gram_mask_, 0xff, gram_);
    words_.resize(std::bit_ceil(std::max(kFewestWords, signatures.size() * stride_ / 4)));
    shift_ = std::countl_zero(Word{words_.size() - 1});
    for (const std::string& signature : signatures) {
      for (std::size_t offset = 0; offset < stride_; ++offset) {
        Word gram = 0;
        std::memcpy(&gram, &signature[offset], gram_);
        const Word hash = gram * kMultiplier;
        words_[hash >> shift_] |= bits_of(hash);
      }
    }
  }

  [[nodiscard]] std::size_t stride() const noexcept { return stride_; }

  /// No signature is shorter.
  [[nodiscard]] std::size_t reach() const noexcept { return gram_ + stride_ - 1; }

  /// The first place from `start` on where one of the next `stride` bytes may start a signature,
  /// or where too few bytes are left to tell.
  [[nodiscard]] std::size_t skip(std::string_view bytes, std::size_t start) const noexcept {
    for (; start + stride_ - 1 + sizeof(Word) <= bytes.size(); start += stride_) {
      Word gram = 0;
      std::memcpy(&gram, &bytes[start + stride_ - 1], sizeof gram);
      const Word hash = (gram & gram_mask_) * kMultiplier;
      if ((bits_of(hash) & ~words_[hash >> shift_]) == 0) break;
    }
    return start;
  }

 private:
  using Word = std::uint64_t;

  static constexpr std::size_t kShortestGram = 5;
  static constexpr std::size_t kLongestStride = 8;
  static constexpr std::size_t kFewestWords = 1 << 13;
  static constexpr Word kMultiplier = 0x9e3779b97f4a7c15;

  static Word bits_of(Word hash) noexcept {
    return kBitPatterns[(hash >> 32) % kBitPatterns.size()];
  }

  /// Four bits each. Looking them up is cheaper than four shifts.
  static constexpr auto kBitPatterns = [] {
    std::array<Word, 1024> patterns{};
    Word state = 1;
    for (Word& pattern : patterns) {
      while (std::popcount(pattern) < 4) {
        state = state * kMultiplier + 1;
        pattern |= Word{1} << (state >> 58);
      }
    }
    return patterns;
  }();

  std::vector<Word> words_;
  std::size_t stride_;
  std::size_t gram_;
  Word gram_mask_ = 0;
  int shift_;
};

}  // namespace headrace::detail
