#include "trial/warm_up.hpp"

#include <algorithm>

#include "trial/trial_memory.hpp"

namespace headrace::detail {
namespace {

constexpr Nanos kLongestWarmUp = 10 * kSecond;
constexpr double kMostOfFreeMemory = 0.5;

/// Rounds differ by less than this through noise alone, and the best so far only rises.
constexpr double kMostSpeedUp = 1.2;

/// New memory that a steady part may take: a fixed amount, or so much for each second of CPU time.
struct Allowance {
  double bytes;
  double bytes_per_cpu_second;

  [[nodiscard]] bool is_exceeded_by(const Reading& reading) const noexcept {
    return static_cast<double>(reading.grown_bytes) >
           std::max(bytes, bytes_per_cpu_second * to_seconds(reading.usage.cpu()));
  }
};

// Touching 8 MiB takes up to 1% of a second in a virtual machine. The timed part is allowed more,
// since it is long enough to fill the channels, and costly to repeat.
constexpr Allowance kInRound{.bytes = 128 << 10, .bytes_per_cpu_second = 8 << 20};
constexpr Allowance kInTimedPart{.bytes = 8 << 20, .bytes_per_cpu_second = 32 << 20};

double rate_of(const Reading& reading, std::uint64_t tuples) {
  return static_cast<double>(tuples) / static_cast<double>(reading.wall);
}

}  // namespace

WarmUp::WarmUp(const Settings& settings, bool state_grows)
    : bytes_left_(kMostOfFreeMemory * free_bytes(settings)), state_grows_(state_grows) {}

Nanos WarmUp::shortest_round(Nanos length) noexcept {
  return std::clamp(length / 100, kMillisecond, 100 * kMillisecond);
}

/// The longer memory went on growing, the longer its pauses can be.
Nanos WarmUp::next_round(Nanos length) const noexcept {
  return std::min(std::max(shortest_round(length), grew_for_ / 3), time_left());
}

Nanos WarmUp::time_left() const noexcept {
  return std::max<Nanos>(began_ + kLongestWarmUp - now(), 0);
}

bool WarmUp::has_room() const noexcept { return time_left() > 0 && bytes_left_ > 0; }

void WarmUp::add_round(const Reading& round, std::uint64_t tuples) {
  const double rate = rate_of(round, tuples);
  const bool grew = !state_grows_ && kInRound.is_exceeded_by(round);
  is_steady_ = !grew && rate <= kMostSpeedUp * best_rate_;
  best_rate_ = std::max(best_rate_, rate);
  bytes_left_ -= static_cast<double>(round.grown_bytes);
  if (grew) grew_for_ = now() - began_;
}

bool WarmUp::takes_over(const Reading& timed, std::uint64_t tuples) {
  // After a steady round, speed does not count: to drop the fast parts would be a bias.
  const bool grew = !state_grows_ && kInTimedPart.is_exceeded_by(timed);
  if (best_rate_ == 0 || (is_steady_ && !grew)) return false;
  add_round(timed, tuples);
  return !is_steady_ && timed.first.time < began_ + kLongestWarmUp && bytes_left_ > 0;
}

void WarmUp::report(Report& report, const Reading& timed) const {
  report.set("steady", best_rate_ > 0 ? std::optional(is_steady_) : std::nullopt);
  report.set("warmup_s", to_seconds(std::max<Nanos>(timed.first.time - began_, 0)));
}

}  // namespace headrace::detail
