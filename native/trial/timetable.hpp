#pragma once

#include <algorithm>
#include <cstdint>

#include "headrace/platform/clock.hpp"
#include "trial/looped_input.hpp"

namespace headrace::detail {

/// When each of one source's tuples in a phase is due, in nanoseconds after its start.
struct Timetable {
  static constexpr double kFarthestDue = 4e18;

  const LoopedInput& input;
  std::uint64_t first_position;
  double period;      // between tuples, or 0 for the input's own times
  double speedup;     // of those
  double offset = 0;  // added to every time

  [[nodiscard]] Nanos due(std::uint64_t tuple) const noexcept {
    const double time = period != 0
                            ? static_cast<double>(tuple + 1) * period
                            : input.arrival(first_position + tuple, first_position) / speedup;
    return static_cast<Nanos>(std::min(offset + time, kFarthestDue));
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
};

}  // namespace headrace::detail
