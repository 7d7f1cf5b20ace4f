#pragma once

#include <cstdint>
#include <limits>

#include "headrace/pattern/query.hpp"
#include "headrace/window/windows.hpp"

namespace headrace::detail {

enum class Side : std::uint8_t { left, right };

/// Which pairs of rows with one key a join takes.
struct JoinSpec {
  enum class Kind : std::uint8_t { unbounded, interval, window };

  Kind kind = Kind::unbounded;
  Position lower = 0;  ///< of an interval: the right row's time less the left one's, included
  Position upper = 0;
  WindowSpec window{.axis = Axis::time};

  /// Throws `std::invalid_argument`, naming what is out of range.
  void check() const;
};

/// The arithmetic of a checked `JoinSpec`. A join keeps its rows in buckets of time, so that a row
/// need look into few of them, and a whole one can be dropped at once.
class JoinRule {
 public:
  struct Times {
    Position first;
    Position last;  ///< below `first` if there are none
  };

  explicit JoinRule(const JoinSpec& spec);

  /// The times of the other side's rows that go with one at `time`. Neither bound falls as it
  /// rises.
  [[nodiscard]] Times partners(Side side, Position time) const noexcept {
    if (spec_.kind == JoinSpec::Kind::unbounded) return {kBeforeAll, kAfterAll};
    if (spec_.kind == JoinSpec::Kind::interval) {
      return side == Side::left ? Times{time + spec_.lower, time + spec_.upper}
                                : Times{time - spec_.upper, time - spec_.lower};
    }
    const auto [first, last] = windows_.holding(0, time);
    return {start_of(first), start_of(last) + windows_.length() - 1};
  }

  /// The times of the bucket that holds `time`.
  [[nodiscard]] Times bucket(Position time) const noexcept {
    if (spec_.kind == JoinSpec::Kind::unbounded) return {kBeforeAll, kAfterAll};
    const Position first = buckets_.first_start(0, time);
    return {first, first + buckets_.length() - 1};
  }

  /// Calls `visit(start, end)` for each window that holds both times.
  template <class Visit>
  void for_common_windows(Position earlier, Position later, Visit visit) const {
    for (Position start = windows_.first_start(0, later); start <= earlier;
         start += windows_.slide()) {
      visit(start, start + windows_.length());
    }
  }

  /// Rows can be dropped about when the watermark passes the end of one of these.
  [[nodiscard]] const Windows& expiries() const noexcept {
    return spec_.kind == JoinSpec::Kind::window ? windows_ : buckets_;
  }

  /// How far the arithmetic here can reach beyond a row's time.
  [[nodiscard]] Position headroom() const noexcept;

 private:
  static constexpr Position kAfterAll = std::numeric_limits<Position>::max();

  [[nodiscard]] Position start_of(Position window) const noexcept {
    return windows_.origin_of(0) + window * windows_.slide();
  }

  JoinSpec spec_;
  Windows windows_;
  Windows buckets_;
};

}  // namespace headrace::detail
