#include "time_spread.hpp"

#include <algorithm>

namespace headrace::detail {
namespace {

void note_earlier_time(TimeSpread& spread, Position time) noexcept {
  spread.earliest = std::min(spread.earliest, time);
  spread.worst_lateness =
      std::max(spread.worst_lateness,
               static_cast<std::uint64_t>(spread.latest) - static_cast<std::uint64_t>(time));
}

TimeSpread spread_of(std::span<const Position> times) noexcept {
  TimeSpread spread{.earliest = times.front(), .latest = times.front(), .worst_lateness = 0};
  std::size_t row = 0;
#pragma GCC unroll 4
  for (const Position time : times) {
    if (time < spread.latest) break;
    spread.latest = time;
    ++row;
  }
  // From here on a branch would be a guess.
  for (const Position time : times.subspan(row)) {
    spread.latest = std::max(spread.latest, time);
    note_earlier_time(spread, time);
  }
  return spread;
}

}  // namespace

std::vector<TimeSpread> running_spreads(std::span<const Position> times, std::size_t stripe,
                                        std::size_t threads, const Poll& poll) {
  std::vector<TimeSpread> spreads((times.size() + stripe - 1) / stripe);
  const auto scan = [&](std::size_t number, const Poll& /*poll*/) {
    const auto rest = times.subspan(number * stripe);
    spreads[number] = spread_of(rest.first(std::min(stripe, rest.size())));
  };
  share_work(spreads.size(), threads, scan, poll);
  for (std::size_t number = 1; number < spreads.size(); ++number) {
    const TimeSpread own = spreads[number];
    TimeSpread& all = spreads[number] = spreads[number - 1];
    if (own.earliest < all.latest) note_earlier_time(all, own.earliest);
    all.latest = std::max(all.latest, own.latest);
    all.worst_lateness = std::max(all.worst_lateness, own.worst_lateness);
  }
  return spreads;
}

}  // namespace headrace::detail
