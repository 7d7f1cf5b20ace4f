#pragma once

// What the tables of `lookup` hold, and the functions that hash it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace headrace::detail {

/// As the key of a Wigner coefficient: 18 small numbers.
struct Labels {
  /// By words. A call to `memcmp` would stall on a key that was just written, and so keep the cache
  /// misses of successive look-ups from overlapping.
  bool operator==(const Labels& other) const noexcept {
    return ((word<std::uint64_t>(0) ^ other.word<std::uint64_t>(0)) |
            (word<std::uint64_t>(8) ^ other.word<std::uint64_t>(8)) |
            (word<std::uint16_t>(16) ^ other.word<std::uint16_t>(16))) == 0;
  }

  template <class Word>
  [[nodiscard]] std::uint64_t word(std::size_t first) const noexcept {
    Word word = 0;
    std::memcpy(&word, &bytes[first], sizeof word);
    return word;
  }

  std::array<std::uint8_t, 18> bytes;
};

using Coefficient = std::uint64_t;

struct TableEntry {
  /// Different numbers give different labels. They are computed, not stored, so that the table is
  /// all that a look-up reads.
  static TableEntry numbered(std::uint64_t number) noexcept {
    constexpr std::uint64_t kLowHalves = 0x0f0f0f0f0f0f0f0f;
    std::uint64_t bits = number * 0xd6e8feb86659fd93;
    bits ^= bits >> 32;
    const std::uint64_t front = bits & kLowHalves;
    const std::uint64_t middle = (bits >> 4) & kLowHalves;
    const auto back = static_cast<std::uint16_t>(number & kLowHalves);
    TableEntry entry{.labels = {}, .coefficient = bits};
    std::memcpy(entry.labels.bytes.data(), &front, sizeof front);
    std::memcpy(&entry.labels.bytes[8], &middle, sizeof middle);
    std::memcpy(&entry.labels.bytes[16], &back, sizeof back);
    return entry;
  }

  Labels labels;
  Coefficient coefficient;
};

/// Boost's classic `hash_combine`, applied to each label in turn.
struct HashCombine {
  [[gnu::always_inline]] std::size_t operator()(const Labels& labels) const noexcept {
    std::size_t hash = 0;
#pragma GCC unroll 18
    for (const std::uint8_t label : labels.bytes) {
      hash ^= std::size_t{label} + 0x9e3779b9 + (hash << 6) + (hash >> 2);
    }
    return hash;
  }
};

}  // namespace headrace::detail
