#pragma once

#include <cstdint>
#include <optional>

#include "headrace/platform/clock.hpp"
#include "trial/meters.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// Judges from untimed, flat-out rounds when a trial's start-up is over. That is when it has
/// stopped taking new memory, which is slow to touch, and has stopped getting faster.
class WarmUp {
 public:
  /// Its time runs from now. Where state grows for ever, new memory is no sign of start-up.
  explicit WarmUp(const Settings& settings, bool state_grows = false);

  /// The least that a round should take before a trial of `length`.
  static Nanos shortest_round(Nanos length) noexcept;

  /// False once the trial is steady, or the warm-up has used up its time or memory.
  [[nodiscard]] bool goes_on() const noexcept { return !is_steady_ && has_room(); }
  [[nodiscard]] Nanos next_round(Nanos length) const noexcept;
  [[nodiscard]] Nanos time_left() const noexcept;

  void add_round(const Reading& round, std::uint64_t tuples);

  /// Start-up can pause and go on. Returns whether it did in `timed`, which must be flat out, and
  /// there is room to count that as one more round and time another.
  bool takes_over(const Reading& timed, std::uint64_t tuples);

  /// Adds `steady`, which is null if there was no round, and the time up to `timed`.
  void report(Report& report, const Reading& timed) const;

 private:
  [[nodiscard]] bool has_room() const noexcept;

  Nanos began_ = now();
  double bytes_left_;
  bool state_grows_;
  double best_rate_ = 0;
  Nanos grew_for_ = 0;
  bool is_steady_ = false;
};

}  // namespace headrace::detail
