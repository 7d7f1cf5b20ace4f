#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace headrace::detail {

static_assert(std::endian::native == std::endian::little);

/// Up to 16 bytes in two words, followed by zeros. It reads no byte beyond them, and has no branch,
/// which the lengths of words would make hard to predict.
[[gnu::always_inline]] inline std::array<std::uint64_t, 2> short_bytes(
    std::string_view text) noexcept {
  const char* const bytes = text.data();
  const std::size_t size = text.size();
  static constexpr std::array<char, 16> kZeros{};
  // Two loads that overlap cover from one to two times their width. Fewer bytes give zeros.
  const auto ends = [&]<class Word>(Word /*width*/) {
    const std::uintptr_t fits = -static_cast<std::uintptr_t>(size >= sizeof(Word));
    const std::uintptr_t address = (reinterpret_cast<std::uintptr_t>(bytes) & fits) |
                                   (reinterpret_cast<std::uintptr_t>(kZeros.data()) & ~fits);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the compiler would make a branch of a choice
    const auto* first = reinterpret_cast<const char*>(address);
    std::array<Word, 2> words{};
    std::memcpy(words.data(), first, sizeof(Word));
    std::memcpy(&words[1], first + ((size - sizeof(Word)) & fits), sizeof(Word));
    return std::array<std::uint64_t, 2>{words[0], words[1]};
  };
  const auto [first8, last8] = ends(std::uint64_t{});
  const auto [first4, last4] = ends(std::uint32_t{});
  const auto [first2, last2] = ends(std::uint16_t{});
  const std::uint64_t first1 = ends(std::uint8_t{})[0];
  const std::uint64_t tail =
      (last4 << ((8 * (size - 4)) % 64)) | (last2 << ((8 * (size - 2)) % 64));
  const std::uint64_t is_long = -static_cast<std::uint64_t>(size > 8);
  return {first8 | first4 | first2 | first1 | (tail & ~is_long),
          (last8 >> ((8 * (16 - size)) % 64)) & is_long};
}

}  // namespace headrace::detail
