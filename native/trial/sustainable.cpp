#include "trial/sustainable.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::detail {
namespace {

constexpr double kWantedRatio = 1.04;

/// At a rate x above capacity, the median latency of the second half exceeds that of the first by
/// x times half the duration, so this notices about 2%. Medians are not moved by a short stall.
bool backlog_stayed_level(const Phase& phase) {
  if (!std::ranges::all_of(phase.sources, &SourceRecord::sent_all)) return false;
  const Nanos duration = *phase.duration;
  const auto early = phase.sink.latency[0].quantile(0.5);
  const auto late = phase.sink.latency[1].quantile(0.5);
  if (!early || !late) return phase.reading.wall <= duration + grace_for(duration);
  return *late - *early <= duration / 100 + *early / 10;
}

}  // namespace

RateSearch find_sustainable_rate(Driver& driver, Nanos duration, Pace pace) {
  const Phase& flat_out = driver.send_for(duration, {});
  double rate =
      0.95 * static_cast<double>(flat_out.tuples_sent()) / to_seconds(flat_out.reading.wall);
  RateSearch search;
  double stride = 1.08;
  for (int step = 1; step < kMostSearchSteps; ++step) {
    pace.rate = rate;
    const Phase& phase = driver.send_for(duration, pace);
    const bool sustained = backlog_stayed_level(phase);
    (sustained ? search.low : search.high) = rate;
    if (sustained || !search.low) search.best = &phase;
    if (search.low && search.high) {
      if (*search.high / *search.low <= kWantedRatio) break;
      rate = std::sqrt(*search.low * *search.high);
    } else {
      rate = sustained ? rate * stride : rate / stride;
      stride = std::min(stride * stride, 4.0);
    }
  }
  return search;
}

}  // namespace headrace::detail
