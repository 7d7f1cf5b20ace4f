#include "trial/timetable.hpp"

namespace headrace::detail {

void Timetable::end_after(std::optional<Nanos> duration, std::uint64_t count) noexcept {
  constexpr std::uint64_t kMostDue = std::uint64_t{1} << 62;
  tuples = duration ? due_by(*duration, 0, kMostDue) : count;
  length = duration.value_or(tuples != 0 ? due(tuples - 1) : 0);
}

void Timetable::scatter(const RandomArrivals& random, double place) noexcept {
  if (tuples == 0) return;
  arrivals = &random;
  first_gap = static_cast<std::size_t>(place * RandomArrivals::kGaps);
  // With the burst after the last one at the end, they lie as in a Poisson process with that count.
  period = static_cast<double>(length) / random.time_of(random.burst_of(tuples - 1) + 1, first_gap);
}

void Timetable::stamp(std::span<Stamp> stamps, std::uint64_t first, Nanos start,
                      Nanos sent) const noexcept {
  if (arrivals != nullptr || period == 0) {
    for (Stamp& each : stamps) each = {.due = start + due(first++), .sent = sent};
    return;
  }
  // Even tuples can come by the hundred million a second, so their loop has no branch.
  auto count = static_cast<double>(first);
  for (Stamp& each : stamps) {
    count += 1;
    each = {.due = start + static_cast<Nanos>(std::min(offset + (count * period), kFarthestDue)),
            .sent = sent};
  }
}

std::optional<Nanos> Timetable::reaches(Position time) const noexcept {
  const std::uint64_t position = input.first_position_at(time);
  if (position <= first_position) return std::nullopt;
  const Nanos before = due(position - first_position - 1);
  const Nanos after = due(position - first_position);
  const WideInteger from = input.latest_time_at(position - 1);
  const double share =
      static_cast<double>(time - from) / static_cast<double>(input.latest_time_at(position) - from);
  return before + static_cast<Nanos>(share * static_cast<double>(after - before));
}

}  // namespace headrace::detail
