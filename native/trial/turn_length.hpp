#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// What a turn did in all, and in its second half, by when it had settled.
struct TurnSpeeds {
  Nanos wall = 0;
  std::uint64_t tuples = 0;
  Nanos settled_time = 0;
  std::uint64_t settled_tuples = 0;
};

/// Finds the shortest turn whose start and end are a negligible part of it.
class TurnLength {
 public:
  explicit TurnLength(Nanos least) : least_(least) {}

  /// For a workload that keeps so much, beside its input, that other trials will evict.
  void allow_for_state(std::int64_t bytes);

  /// Of a turn or a round of warm-up.
  void add_drain(Nanos drain, Nanos wall);
  void add_speeds(const TurnSpeeds& turn);

  /// For the page faults that a turn takes, on average, beyond those at its settled rate.
  void allow_for_faults(double faults);

  /// False if the recent turns were mostly drain, and so too short to fill the channels.
  [[nodiscard]] bool fills_channels() const;

  /// `duration` itself if turns would be too few to be of use.
  [[nodiscard]] Nanos within(Nanos duration) const;

 private:
  [[nodiscard]] Nanos usual_drain() const;

  Nanos least_;
  Nanos least_for_faults_ = 0;
  std::deque<Nanos> drains_;

  // Of each turn since they were last made longer.
  std::vector<double> lost_tuples_;
  double sum_of_settled_rates_ = 0;
};

}  // namespace headrace::detail
