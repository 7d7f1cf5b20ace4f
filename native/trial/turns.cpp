#include "trial/turns.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

/// The states of a shared machine last a second or so, and a group of eight goes round in a tenth.
constexpr Nanos kShortestTurn = 10 * kMillisecond;

/// RAPL counts about once a millisecond, so half of one at a turn's start is another trial's.
constexpr Nanos kShortestTurnForEnergy = 25 * kMillisecond;

/// A sensor that lags would mix the trials' power.
constexpr Nanos kLongerThanAnyTrial = INT64_MAX;

/// With more in each turn, of which a good part come in its second half, the heap is still
/// recovering there from what its malloc gave back in the pause.
constexpr std::int64_t kFewFaults = 32;
constexpr std::int64_t kTurnsToSeeFaults = 2;

Nanos least_turn_for(const EnergyMeter& energy) {
  if (energy.integration_period()) return kLongerThanAnyTrial;
  return energy.obstacle().empty() ? kShortestTurnForEnergy : kShortestTurn;
}

}  // namespace

Turns::Turns(const Settings& settings, const Meters& meters)
    : socket_(settings.find<int>("turn_socket")),
      fixed_length_(settings.time("turn")),
      meters_(meters),
      length_(socket_ ? least_turn_for(meters.energy()) : kLongerThanAnyTrial) {
  if (fixed_length_ && meters.energy().integration_period()) {
    throw Unsupported(
        "this machine's power sensors lag, so they cannot tell turns apart; use turn=auto");
  }
}

bool Turns::await(double done, double done_after) {
  const Nanos start = now();
  const TurnRequest request{.process = getpid(),
                            .peak_bytes = peak_bytes_,
                            .own_s = to_seconds(start - created_ - waited_),
                            .done = done,
                            .done_after = done_after};
  const int socket = socket_.value_or(-1);
  char is_alone = 0;
  if (TEMP_FAILURE_RETRY(send(socket, &request, sizeof request, MSG_NOSIGNAL)) < 0 ||
      TEMP_FAILURE_RETRY(recv(socket, &is_alone, 1, 0)) != 1) {
    throw std::runtime_error("the sweep that gave this trial its turns has ended");
  }
  waited_ += now() - start;
  return is_alone != 0;
}

Nanos Turns::await_turn(Nanos done, Nanos duration) {
  const Nanos left = duration - done;
  if (done == 0) {
    turns_ = wall_ = settled_time_ = 0;
    settled_usage_ = {};
    peak_bytes_ = peak_resident_bytes().value_or(0);
    length_.allow_for_state(peak_bytes_ - meters_.baseline_bytes().value_or(peak_bytes_));
  } else if (is_last_turn_) {
    return left;  // It ran out of tuples early, and goes on with no pause.
  }
  Nanos length = fixed_length_.value_or(length_.within(duration));
  if (length > left / 3 * 2) length = left;
  if (pauses_spoil_heap_ && !fixed_length_ && left > duration / 2) {
    length = left;
    settled_time_ = 0;
    settled_usage_ = {};
  }
  const auto share = [&](Nanos time) { return to_seconds(time) / to_seconds(duration); };
  // A whole trial follows its warm-up at once, since even one pause would show in its memory.
  if (length != duration && await(share(done), share(done + length)) && !fixed_length_)
    length = left;
  if (turns_++ == 0) waited_before_ = waited_;
  is_last_turn_ = length == left;
  return length;
}

void Turns::end_turn(const Reading& so_far, const TurnProgress& progress) {
  const Nanos wall = so_far.wall - std::exchange(wall_, so_far.wall);
  const auto& [middle, end] = progress.second_half;
  length_.add_drain(so_far.last.time - progress.stopped, wall);
  length_.add_speeds({.wall = wall,
                      .tuples = end.tuples - progress.tuples_before,
                      .settled_time = end.time - middle.time,
                      .settled_tuples = end.tuples - middle.tuples});
  settled_time_ += end.time - middle.time;
  settled_usage_ = settled_usage_ + (end.usage - middle.usage);
  const std::int64_t settled = settled_usage(so_far).minor_faults / turns_;
  const std::int64_t excess = (so_far.usage.minor_faults / turns_) - settled;
  length_.allow_for_faults(static_cast<double>(excess));
  if (turns_ >= kTurnsToSeeFaults && std::min(settled, excess) > kFewFaults &&
      excess > settled / 2) {
    pauses_spoil_heap_ = true;
  }
}

Usage Turns::settled_usage(const Reading& timed) const {
  Usage usage = timed.usage;
  if (settled_time_ < timed.wall / 8 || settled_usage_.cpu() <= 0) return usage;
  const auto scaled = [](std::int64_t part, Nanos to, Nanos from) {
    return std::llround(std::max(static_cast<double>(part), 0.0) * to_seconds(to) /
                        to_seconds(from));
  };
  for (const auto count :
       {&Usage::minor_faults, &Usage::voluntary_switches, &Usage::involuntary_switches}) {
    usage.*count = scaled(settled_usage_.*count, timed.wall, settled_time_);
  }
  // Their sum is exact, but the kernel splits it by samples, of which some fall between turns.
  usage.system = scaled(settled_usage_.system, timed.usage.cpu(), settled_usage_.cpu());
  usage.user = timed.usage.cpu() - usage.system;
  return usage;
}

void Turns::correct(Reading& timed) const {
  timed.first.time -= waited_before_;
  timed.cpus.spans = turns_;
  if (were_several()) timed.usage = settled_usage(timed);
}

void Turns::add_to(Report& report) const {
  if (were_several()) report.set("turns", turns_);
}

void Turns::await_check() {
  if (are_taken()) await(1, 1);
}

}  // namespace headrace::detail
