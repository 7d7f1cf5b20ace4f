#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "headrace/platform/clock.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// How much is sent, and when.
struct Schedule {
  /// Throws `std::invalid_argument` for a value out of range.
  explicit Schedule(const Settings& settings);

  /// The part of one source, which sends `rows` of every `all_rows` tuples, after `rows_before`.
  [[nodiscard]] Schedule share(std::uint64_t rows_before, std::uint64_t rows,
                               std::uint64_t all_rows) const;

  /// How late a paced run that should take `planned` may end, and still count as keeping up.
  static Nanos grace(Nanos planned) noexcept { return std::max(planned / 20, 5 * kMillisecond); }

  std::optional<double> rate;  ///< tuples a second; nothing for flat out
  bool spins = false;          ///< whether a source that is ahead spins instead of sleeping
  std::optional<Nanos> duration;
  std::optional<std::uint64_t> tuples;  ///< if set, `duration` is not
  std::uint64_t fill = 0;               ///< tuples sent flat out first, so that windows are full
  Nanos warmup = 0;                     ///< then this long at `rate`, before the clock starts
};

}  // namespace headrace::detail
