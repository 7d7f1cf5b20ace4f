#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "headrace/platform/clock.hpp"
#include "trial/arrivals.hpp"
#include "trial/looped_input.hpp"

namespace headrace::detail {

/// When each of one source's tuples in a phase is due, in nanoseconds after its start.
struct Timetable {
  static constexpr double kFarthestDue = 4e18;

  const LoopedInput& input;
  std::uint64_t first_position;
  double period;      // between tuples or their bursts, or 0 for the input's own times
  double speedup;     // of those
  double offset = 0;  // added to every time

  // Set by `end_after`.
  std::uint64_t tuples = 0;
  Nanos length = 0;

  // Set by `scatter`.
  const RandomArrivals* arrivals = nullptr;
  std::size_t first_gap = 0;

  /// After `duration` if there is one, and else after `count` tuples.
  void end_after(std::optional<Nanos> duration, std::uint64_t count) noexcept;

  /// Makes the same tuples due at random times within the same length, so that chance does not
  /// change the mean rate. Sources are independent if they differ in `place`, from 0 to below 1.
  void scatter(const RandomArrivals& random, double place) noexcept;

  [[nodiscard]] Nanos due(std::uint64_t tuple) const noexcept {
    return static_cast<Nanos>(std::min(offset + exact_due(tuple), kFarthestDue));
  }

  /// How many tuples are due by `time`, if at least `least` are; no more than `most`.
  [[nodiscard]] std::uint64_t due_by(Nanos time, std::uint64_t least,
                                     std::uint64_t most) const noexcept {
    std::uint64_t step = 1;
    for (; step <= most - least && due(least + step - 1) <= time; step *= 2) least += step;
    for (step /= 2; step != 0; step /= 2) {
      if (step <= most - least && due(least + step - 1) <= time) least += step;
    }
    return least;
  }

  /// For the tuples from `first` on, in a phase that began at `start`.
  void stamp(std::span<Stamp> stamps, std::uint64_t first, Nanos start, Nanos sent) const noexcept;

  /// When event time gets to `time`, if it moves evenly from each tuple to the next. Nothing if the
  /// first tuple is there already.
  [[nodiscard]] std::optional<Nanos> reaches(Position time) const noexcept;

 private:
  [[nodiscard]] double exact_due(std::uint64_t tuple) const noexcept {
    if (arrivals != nullptr)
      return arrivals->time_of(arrivals->burst_of(tuple), first_gap) * period;
    return period != 0 ? static_cast<double>(tuple + 1) * period
                       : input.arrival(first_position + tuple, first_position) / speedup;
  }
};

}  // namespace headrace::detail
