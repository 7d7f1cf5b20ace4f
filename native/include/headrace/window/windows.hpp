#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "headrace/graph/batch.hpp"
#include "headrace/window/divisor.hpp"

namespace headrace::detail {

inline constexpr Position kBeforeAll = std::numeric_limits<Position>::min();

/// What a position means. Rows are numbered from 0 within each key, and so are their windows;
/// time and its windows go on in both directions.
enum class Axis : std::uint8_t { rows, time };

/// Evenly spaced windows: window `i` of a key starts at `origin_of(key) + i * slide()`.
class Windows {
 public:
  Windows(Axis axis, Position length, Position slide, Position origin = 0)
      : axis_(axis),
        none_before_origin_(axis == Axis::rows),
        length_(length),
        slide_(slide),
        origin_(origin) {}

  [[nodiscard]] Axis axis() const noexcept { return axis_; }
  [[nodiscard]] Position length() const noexcept { return length_; }
  [[nodiscard]] Position slide() const noexcept { return slide_.value(); }

  /// The most windows that hold one position.
  [[nodiscard]] Position overlap() const noexcept { return slide_.quotient(length_ - 1) + 1; }

  [[nodiscard]] Position origin_of(KeyId key) const noexcept {
    Position origin = origin_;
    for (std::size_t level = 0; level < levels_; ++level) {
      const Share& share = shares_[level];
      origin += share.replicas.remainder(share.replica - key) * share.step;
    }
    return origin;
  }

  struct Range {
    Position first;
    Position last;  ///< below `first` if the range is empty
  };

  /// The numbers of the windows that hold `at`. If none does, `first` is the next to come.
  [[nodiscard]] Range holding(KeyId key, Position at) const noexcept {
    const Position offset = at - origin_of(key);
    const Position first = slide_.quotient(offset - length_) + 1;
    return {.first = none_before_origin_ && first < 0 ? 0 : first, .last = slide_.quotient(offset)};
  }

  [[nodiscard]] bool hold(KeyId key, Position at) const noexcept {
    const Range range = holding(key, at);
    return range.first <= range.last;
  }

  /// The start of the first window that ends after `at`.
  [[nodiscard]] Position first_start(KeyId key, Position at) const noexcept {
    return origin_of(key) + holding(key, at).first * slide();
  }

  /// Without those that start before the origin.
  [[nodiscard]] Windows from_origin() const noexcept {
    Windows later = *this;
    later.none_before_origin_ = true;
    return later;
  }

  /// The windows of one replica, when window `i` of a key goes to replica `(key + i) % replicas`.
  [[nodiscard]] Windows share(std::size_t replica, std::size_t replicas) const;

  /// Windows of another shape that start `shift` after each key's origin.
  [[nodiscard]] Windows reshaped(Position length, Position slide, Position shift = 0) const;

  /// The same windows, on an axis whose every position is split into `factor`.
  [[nodiscard]] Windows scaled(Position factor) const;

  /// Windows of this length whose starts include those of every key's windows here.
  [[nodiscard]] Windows of_any_key() const;

 private:
  struct Share {
    Divisor replicas{1};
    Position replica = 0;
    Position step = 0;
  };

  Axis axis_;
  bool none_before_origin_;
  Position length_;
  Divisor slide_;
  Position origin_;
  std::size_t levels_ = 0;
  std::array<Share, 2> shares_;  // an outer farm's, and that of a stage inside it
};

}  // namespace headrace::detail
