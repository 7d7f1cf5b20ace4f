#include "trial/turn_length.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace headrace::detail {
namespace {

/// So the channels are full by a turn's second half, if the sender is a twelfth faster than the
/// rest. Little is lost in a drain, as the slowest thread works throughout.
constexpr Nanos kDrainsPerTurn = 25;
constexpr std::size_t kRecentDrains = 9;
constexpr Nanos kEndlessDrain = std::numeric_limits<Nanos>::max() / kDrainsPerTurn;

constexpr double kMostLostShare = 0.02;
constexpr std::size_t kFewestTurnsToJudge = 4;
constexpr std::size_t kMostTurnsToJudge = 1000;
constexpr double kStandardErrorsOfProof = 3;

/// A cache that refills over several turns slows both halves of each alike, so that no loss shows.
/// This is 12 ns for a line, about what `lookup` loses when its table fills the cache.
constexpr double kRefilledBytesPerNanosecond = 5.3;
constexpr std::int64_t kBytesOfCodeAndStacks = 2 << 20;
constexpr std::int64_t kUsualCacheBytes = 32 << 20;

/// A malloc gives back pages that were free during a pause. Their count has less noise than a
/// speed.
constexpr double kNanosecondsPerFault = 2000;

constexpr Nanos kFewestUsefulTurns = 4;

}  // namespace

void TurnLength::allow_for_state(std::int64_t bytes) {
  const std::int64_t cache =
      std::max<std::int64_t>(sysconf(_SC_LEVEL3_CACHE_SIZE), kUsualCacheBytes);
  const double refill = static_cast<double>(std::min(bytes - kBytesOfCodeAndStacks, cache)) /
                        kRefilledBytesPerNanosecond;
  least_ = std::max(least_, static_cast<Nanos>(refill / kMostLostShare));
}

void TurnLength::allow_for_faults(double faults) {
  least_for_faults_ = static_cast<Nanos>(faults * kNanosecondsPerFault / kMostLostShare);
}

void TurnLength::add_drain(Nanos drain, Nanos wall) {
  drains_.push_back(drain > wall / 2 ? kEndlessDrain : drain);
  if (drains_.size() > kRecentDrains) drains_.pop_front();
}

/// Whatever the cause, a turn lost what it would have done more at its settled rate.
void TurnLength::add_speeds(const TurnSpeeds& turn) {
  if (turn.settled_time < turn.wall / 8 || lost_tuples_.size() == kMostTurnsToJudge) return;
  const double rate =
      static_cast<double>(turn.settled_tuples) / static_cast<double>(turn.settled_time);
  lost_tuples_.push_back((rate * static_cast<double>(turn.wall)) -
                         static_cast<double>(turn.tuples));
  sum_of_settled_rates_ += rate;
  if (lost_tuples_.size() < kFewestTurnsToJudge || sum_of_settled_rates_ == 0) return;

  const auto turns = static_cast<double>(lost_tuples_.size());
  double mean = 0;
  for (const double lost : lost_tuples_) mean += lost / turns;
  double squares = 0;
  for (const double lost : lost_tuples_) squares += (lost - mean) * (lost - mean);
  const double proven = mean - (kStandardErrorsOfProof * std::sqrt(squares / (turns - 1) / turns));
  const double length_per_lost_tuple = turns / sum_of_settled_rates_ / kMostLostShare;
  const auto needed = static_cast<Nanos>(proven * length_per_lost_tuple);
  if (needed <= least_) return;
  least_ = std::max(needed, least_ + (least_ / 2));
  lost_tuples_.clear();
  sum_of_settled_rates_ = 0;
}

Nanos TurnLength::usual_drain() const {
  std::vector<Nanos> sorted(drains_.begin(), drains_.end());
  std::ranges::sort(sorted);
  return sorted.empty() ? 0 : sorted[(sorted.size() - 1) / 2];
}

bool TurnLength::fills_channels() const { return usual_drain() != kEndlessDrain; }

Nanos TurnLength::within(Nanos duration) const {
  const Nanos length = std::max({least_, least_for_faults_, kDrainsPerTurn * usual_drain()});
  return length > duration / kFewestUsefulTurns ? duration : length;
}

}  // namespace headrace::detail
