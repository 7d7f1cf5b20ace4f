#pragma once

#include <cstdint>
#include <optional>

#include "trial/meters.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"
#include "trial/turn_length.hpp"

namespace headrace::detail {

/// What a trial sends on its `turn_socket` before it waits. The answer is one byte, which is 1 if
/// no other trial wants turns. python/headrace/_run/trial/turns.py has the other end.
struct TurnRequest {
  std::int64_t process;
  std::int64_t peak_bytes;
  double own_s;       ///< how long it has run, without its waiting
  double done;        ///< the share of its duration that it has had; 1 when only its check is left
  double done_after;  ///< the same after the turn
};

/// A trial's side of sharing the machine with others. Its threads must be asleep while it waits.
class Turns {
 public:
  /// Throws `Unsupported` if the settings fix a length at which the meters cannot work.
  Turns(const Settings& settings, const Meters& meters);

  /// If not, the trial is alone and needs no turn.
  [[nodiscard]] bool are_taken() const noexcept { return socket_.has_value(); }

  /// Of a flat-out round of warm-up.
  void add_drain(Nanos drain, Nanos wall) { length_.add_drain(drain, wall); }

  /// Waits for a turn, and returns its length. With nothing `done`, a timed part starts over.
  Nanos await_turn(Nanos done, Nanos duration);

  /// `so_far` covers all turns of the timed part.
  void end_turn(const Reading& so_far, const TurnProgress& progress);

  /// Whether the timed part so far had pauses.
  [[nodiscard]] bool were_several() const noexcept { return turns_ > 1; }

  /// Only a length that the settings fix can be too short for that.
  [[nodiscard]] bool fill_channels() const { return !fixed_length_ || length_.fills_channels(); }

  /// Takes out of the timed part's reading what only its pauses caused.
  void correct(Reading& timed) const;
  void add_to(Report& report) const;

  /// Waits until no other trial is being timed.
  void await_check();

 private:
  bool await(double done, double done_after);

  /// What the timed part would have used at the rate of its turns' second halves.
  [[nodiscard]] Usage settled_usage(const Reading& timed) const;

  std::optional<int> socket_;
  std::optional<Nanos> fixed_length_;
  const Meters& meters_;
  TurnLength length_;
  const Nanos created_ = now();
  Nanos waited_ = 0;
  std::int64_t peak_bytes_ = 0;

  // Of the timed part.
  std::int64_t turns_ = 0;
  bool is_last_turn_ = false;
  bool pauses_spoil_heap_ = false;
  Nanos waited_before_ = 0;
  Nanos wall_ = 0;
  Nanos settled_time_ = 0;
  Usage settled_usage_;
};

}  // namespace headrace::detail
