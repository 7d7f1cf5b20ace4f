#pragma once

#include <bit>
#include <cstdint>

namespace headrace::detail {

/// Divides by a fixed positive number with one multiplication, rounding down.
class Divisor {
 public:
  explicit Divisor(std::int64_t divisor) noexcept
      : divisor_(divisor),
        shift_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(divisor) - 1))),
        magic_(static_cast<std::uint64_t>(
            ((Wide{1} << (63 + shift_)) - 1) / static_cast<std::uint64_t>(divisor) + 1)) {}

  [[nodiscard]] std::int64_t quotient(std::int64_t number) const noexcept {
    // For a negative number, floor(n / d) is ~(~n / d).
    const std::int64_t sign = number >> 63;
    const std::uint64_t doubled = static_cast<std::uint64_t>(number ^ sign) << 1;
    const auto high = static_cast<std::uint64_t>((Wide{magic_} * doubled) >> 64);
    return static_cast<std::int64_t>(high >> shift_) ^ sign;
  }

  /// From 0 to the divisor less one, whatever the sign of `number`.
  [[nodiscard]] std::int64_t remainder(std::int64_t number) const noexcept {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(number) -
                                     static_cast<std::uint64_t>(quotient(number)) *
                                         static_cast<std::uint64_t>(divisor_));
  }

  [[nodiscard]] std::int64_t value() const noexcept { return divisor_; }

 private:
  __extension__ using Wide = unsigned __int128;

  std::int64_t divisor_;
  int shift_;
  std::uint64_t magic_;
};

}  // namespace headrace::detail
