#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "headrace/platform/clock.hpp"
#include "trial/arrivals.hpp"
#include "trial/settings.hpp"
#include "trial/trace.hpp"

namespace headrace::detail {

/// When tuples are due. With no rate, speedup or trace they are sent flat out.
struct Pace {
  std::optional<double> rate;     ///< tuples a second
  std::optional<double> speedup;  ///< of the input's own times
  std::shared_ptr<const Trace> trace{};
  std::shared_ptr<const RandomArrivals> arrivals{};  ///< at a rate; null if they are even
  bool spins = false;  ///< whether a source that is ahead spins instead of sleeping

  [[nodiscard]] bool is_flat_out() const noexcept { return !rate && !speedup && !trace; }
};

/// How late a paced run that should take `planned` may end, and still count as keeping up.
inline Nanos grace_for(Nanos planned) noexcept { return std::max(planned / 20, 5 * kMillisecond); }

/// How much a trial sends, and when.
struct Schedule {
  /// Throws `std::invalid_argument` for a value out of range, and `Unsupported` for a static
  /// allocator without a count of tuples. A `fixed_count` stands in for `tuples`.
  explicit Schedule(const Settings& settings, std::optional<std::uint64_t> fixed_count = {});

  /// With neither a duration nor a count, the input is read once and all of it is timed.
  [[nodiscard]] bool reads_once() const noexcept { return !duration && !tuples; }

  Pace pace;
  bool seeks_sustainable_rate = false;  ///< then `duration` is that of each step of the search
  std::optional<Nanos> duration;
  std::optional<std::uint64_t> tuples;  ///< if set, `duration` is not
  bool seeks_steady_state = false;
  Nanos warmup = 0;  ///< beyond what that takes
};

}  // namespace headrace::detail
