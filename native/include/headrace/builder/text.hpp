#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "headrace/platform/short_bytes.hpp"

namespace headrace {

/// Text for tuples and keys, which owns its bytes and never changes. Up to 15 bytes are two words,
/// so that to make, copy, compare or hash it takes no call and no branch on its length. A
/// `std::string` takes several of both.
class Text {
 public:
  Text() = default;

  explicit Text(std::string_view text) {
    if (text.size() > kMostShort) [[unlikely]] {
      make_long(text);
      return;
    }
    const auto [low, high] = detail::short_bytes(text);
    words_ = {low, high | (std::uint64_t{text.size()} << kShiftOfSize)};
  }

  Text(const Text& other) : words_(other.words_) {
    if (other.is_long()) [[unlikely]] {
      make_long(other.view());
    }
  }

  Text(Text&& other) noexcept : words_(std::exchange(other.words_, {})) {}

  Text& operator=(Text other) noexcept {
    std::swap(words_, other.words_);
    return *this;
  }

  ~Text() {
    if (is_long()) [[unlikely]] {
      delete long_text();
    }
  }

  [[nodiscard]] std::string_view view() const noexcept {
    if (is_long()) [[unlikely]] {
      return *long_text();
    }
    return {reinterpret_cast<const char*>(words_.data()), words_[1] >> kShiftOfSize};
  }

  operator std::string_view() const noexcept { return view(); }

  friend bool operator==(const Text& one, const Text& other) noexcept {
    if (one.is_long()) [[unlikely]] {
      return one.view() == other.view();
    }
    return ((one.words_[0] ^ other.words_[0]) | (one.words_[1] ^ other.words_[1])) == 0;
  }

  friend std::strong_ordering operator<=>(const Text& one, const Text& other) noexcept {
    return one.view() <=> other.view();
  }

  [[nodiscard]] std::size_t hash() const noexcept {
    if (is_long()) [[unlikely]] {
      return std::hash<std::string_view>{}(view());
    }
    __extension__ using Wide = unsigned __int128;
    const Wide product = Wide{words_[0] ^ 0x9E3779B97F4A7C15} * (words_[1] ^ 0xD6E8FEB86659FD93);
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
  }

 private:
  static constexpr std::size_t kMostShort = 15;
  static constexpr int kShiftOfSize = 56;
  static constexpr std::uint64_t kLong = ~std::uint64_t{0};

  [[nodiscard]] bool is_long() const noexcept { return words_[1] == kLong; }

  [[nodiscard]] const std::string* long_text() const noexcept {
    return std::bit_cast<const std::string*>(words_[0]);
  }

  [[gnu::always_inline]] void make_long(std::string_view text) {
    words_ = {new_string(text), kLong};
  }

  [[gnu::noinline]] static std::uint64_t new_string(std::string_view text) {
    return std::bit_cast<std::uint64_t>(new std::string(text));
  }

  std::array<std::uint64_t, 2> words_{};
};

}  // namespace headrace

template <>
struct std::hash<headrace::Text> {
  std::size_t operator()(const headrace::Text& text) const noexcept { return text.hash(); }
};
