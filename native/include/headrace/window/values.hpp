#pragma once

// What the built-in aggregates take and give.

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "headrace/graph/batch.hpp"

namespace headrace::detail {

/// A `double` is missing when it is NaN; an integer has no such value to spare.
struct MaybeInteger {
  std::int64_t value = 0;
  bool present = false;
};

__extension__ using WideInteger = __int128;

inline bool is_present(double value) noexcept { return !std::isnan(value); }
inline bool is_present(MaybeInteger value) noexcept { return value.present; }

inline double number_of(double value) noexcept { return value; }
inline std::int64_t number_of(MaybeInteger value) noexcept { return value.value; }

template <class Value>
inline constexpr Value kMissing{};
template <>
inline constexpr double kMissing<double> = std::numeric_limits<double>::quiet_NaN();

/// A value of either kind with its place in the input, which survives any routing. A missing one
/// ranks after all others, and reads as missing both ways.
struct Ranked {
  static constexpr std::int64_t kLast = std::numeric_limits<std::int64_t>::max();

  std::int64_t bits = std::bit_cast<std::int64_t>(kMissing<double>);
  Position time = kLast;
  std::int64_t row = kLast;
};

/// A window's result. Which of the two readings holds follows from the aggregate.
class Cell {
 public:
  Cell() = default;
  explicit Cell(double real) noexcept : bits_(std::bit_cast<std::int64_t>(real)) {}
  explicit Cell(MaybeInteger integer) noexcept : bits_(integer.value), missing_(!integer.present) {}

  [[nodiscard]] double real() const noexcept { return std::bit_cast<double>(bits_); }
  [[nodiscard]] MaybeInteger integer() const noexcept { return {bits_, missing_ == 0}; }

  /// Counted only for time windows; a count window's follow from its bounds.
  [[nodiscard]] std::int64_t rows() const noexcept { return static_cast<std::int64_t>(rows_); }
  void set_rows(std::int64_t rows) noexcept { rows_ = static_cast<std::uint64_t>(rows); }

 private:
  std::int64_t bits_ = 0;
  std::uint64_t rows_ : 63 = 0;
  std::uint64_t missing_ : 1 = 0;
};

}  // namespace headrace::detail
