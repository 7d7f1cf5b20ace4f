// What a `GraphDriver` sends before the clock counts.

#include <algorithm>
#include <cmath>

#include "trial/graph_driver.hpp"
#include "trial/turns.hpp"

namespace headrace::detail {
namespace {

constexpr double kFirstBurst = 16;
constexpr double kBurstGrowth = 4;

constexpr double kLeastRehearsal = 256;
constexpr double kLongestRehearsal = 1 << 20;
constexpr double kSpareStaticBytes = 4 << 20;

}  // namespace

const Phase& GraphDriver::send_burst(double tuples) {
  const Phase& seen = send_count(static_cast<std::uint64_t>(std::max(tuples, 1.0)), {});
  const auto sent = static_cast<double>(seen.tuples_sent());
  capacity_ = seen.tuples_per_nanosecond();
  if (seen.sink.results > 0) tuples_per_result_ = sent / static_cast<double>(seen.sink.results);
  return seen;
}

Nanos GraphDriver::expected_length(const Schedule& schedule) const {
  const double flat_out = static_cast<double>(schedule.tuples.value_or(0)) / capacity_;
  return schedule.duration.value_or(static_cast<Nanos>(std::min(flat_out, 1e18)));
}

double GraphDriver::tuples_to_spare() const {
  double within_range = 0;
  for (const Lap& lap : sources_) within_range += lap.tuples_within_range();
  return (within_range / 2) - static_cast<double>(tuples_sent());
}

const Phase* GraphDriver::calibrate(const Schedule& schedule) {
  const auto wave = static_cast<double>(meters_.busy_cores());
  for (double burst = kFirstBurst; burst <= tuples_to_spare();) {
    const Phase& seen = send_burst(burst);
    const auto results = static_cast<double>(seen.sink.results);
    const Nanos took = seen.reading.wall;
    const Nanos length = expected_length(schedule);
    const double share_of_round = to_seconds(took) / to_seconds(WarmUp::shortest_round(length));
    const bool is_short = share_of_round < 0.5;
    const bool kernel_was_seen = results >= wave || (results == 0 && took >= length / 4);
    if (!is_short && kernel_was_seen) return &seen;
    const double to_be_seen = results == 0 ? kBurstGrowth : wave / results;
    burst *= std::max({is_short ? std::min(kBurstGrowth, 0.7 / share_of_round) : 0.0,
                       kernel_was_seen ? 0.0 : to_be_seen, 1.5});
  }
  return nullptr;
}

void GraphDriver::add_warm_up_round(const Phase& round) {
  warm_up_.add_round(round.reading, round.tuples_sent());
  turns_->add_drain(round.last_drain(), round.reading.wall);
}

void GraphDriver::reach_steady_state(const Schedule& schedule, double period) {
  const std::uint64_t before = tuples_sent();
  const auto affordable = [&] {
    return std::min(capacity_ * static_cast<double>(warm_up_.time_left()), tuples_to_spare());
  };
  const Phase* round = calibrate(schedule);
  if (round != nullptr) add_warm_up_round(*round);
  while (round != nullptr && warm_up_.goes_on()) {
    // A thread that has had no result to compute has not started up.
    const double for_all_threads = tuples_per_result_ * static_cast<double>(meters_.threads());
    const auto time = static_cast<double>(warm_up_.next_round(expected_length(schedule)));
    const double tuples = std::min(std::max(capacity_ * time, for_all_threads), affordable());
    if (tuples < std::max(tuples_per_result_, 1.0)) break;
    round = &send_burst(tuples);
    add_warm_up_round(*round);
  }
  // So what a short trial sees of its input does not depend on how long this took.
  const auto sent = static_cast<double>(tuples_sent() - before);
  const double rest = std::round(std::ceil(sent / period) * period) - sent;
  if (rest >= 1 && rest <= affordable()) send_count(static_cast<std::uint64_t>(rest), {});
}

void GraphDriver::warm_up(const Schedule& schedule, WindowPeriods periods) {
  // Less than a cycle has no steady state, and a warm-up could use up its only window.
  const bool is_stream = !schedule.tuples || static_cast<double>(*schedule.tuples) >= periods.cycle;
  if (schedule.seeks_steady_state && is_stream) {
    reach_steady_state(schedule, periods.period);
  } else if (schedule.duration || schedule.warmup > 0) {
    if (const Phase* round = calibrate(schedule))
      turns_->add_drain(round->last_drain(), round->reading.wall);
  }
  // Until now it decided nothing, since the rounds so far were not at the trial's pace.
  runner_.release_manager();
}

void GraphDriver::prepare_timing(const Schedule& schedule, WindowPeriods periods) {
  if (schedule.tuples) prepare_static_memory(*schedule.tuples, schedule.pace, 2 * periods.cycle);
}

bool GraphDriver::was_start_up(const Phase& timed) {
  // A paced backlog, and the static allocator, take new memory also in the steady state.
  const bool shows_start_up = timed.pace.is_flat_out() && !run_.uses_static();
  return shows_start_up && warm_up_.takes_over(timed.reading, timed.tuples_sent());
}

void GraphDriver::prepare_static_memory(std::uint64_t tuples, const Pace& pace,
                                        double least_sample) {
  if (!run_.uses_static()) return;
  const auto all = static_cast<double>(tuples);
  const double sample = std::min(
      all, std::max(least_sample, std::clamp(all / 8, kLeastRehearsal, kLongestRehearsal)));
  // How many rows share a message, and so its header, depends on the pace and on chance.
  const bool pace_matters = !pace.is_flat_out() && run_.batch > 1;
  const std::size_t before = memory_.allocators().rehearsed_static_bytes();
  send_count(static_cast<std::uint64_t>(sample), pace_matters ? pace : Pace{});
  const auto taken = static_cast<double>(memory_.allocators().rehearsed_static_bytes() - before);
  const double margin = pace.is_flat_out() ? 1.1 : 2;  // paced messages carry more stamps
  memory_.reserve_static(taken * all / sample * margin + kSpareStaticBytes,
                         runner_.reports().size());
}

}  // namespace headrace::detail
