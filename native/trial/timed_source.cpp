#include "trial/timed_source.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "trial/timetable.hpp"

namespace headrace::detail {
namespace {

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

/// A trace's source drops nothing for waking late, or for the last tuples of a step.
constexpr Nanos kGraceOfStep = 100 * kMicrosecond;

// A stamp costs a clock read here and another at the sink. These keep that near 1% of the work.
constexpr std::uint64_t kTuplesPerStamp = 256;
constexpr std::uint64_t kTokensPerStamp = 8192;  // which take under a nanosecond each
constexpr std::uint64_t kBlocksPerStamp = 4;
constexpr double kPacedStampsPerSecond = 200'000;
constexpr std::uint64_t kStampsInShortRun = 1024;

/// Picks blocks at random, since a fixed stride could fall in step with the slide.
class Sampler {
 public:
  void pick_one_in(std::uint64_t blocks) noexcept {
    longest_gap_ = 2 * std::max<std::uint64_t>(blocks, 1) - 1;
    until_next_ = 1;
  }

  /// Passes over blocks that would not be picked, at most `most`, and returns how many.
  std::uint64_t skip(std::uint64_t most) noexcept {
    const std::uint64_t skipped = std::min(until_next_ - 1, most);
    until_next_ -= skipped;
    return skipped;
  }

  bool pick() noexcept {
    if (--until_next_ != 0) [[likely]] {
      return false;
    }
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    until_next_ = 1 + ((state_ >> 32) * longest_gap_ >> 32);
    return true;
  }

 private:
  std::uint64_t longest_gap_ = 1;
  std::uint64_t until_next_ = 1;
  std::uint64_t state_ = 0;
};

class TimedSource final : public Node {
 public:
  TimedSource(const SourceSetup& setup, Round& first, Meters& meters)
      : setup_(setup), input_(setup.input), first_(first), meters_(meters) {}

  void generate() override {
    if (setup_.share.rows == 0) return;
    input_.make_copies();
    minimise_timer_slack();
    for (Round* round = &first_;; round = round->next) {
      out().sleep_until(round->ordered);
      carry_out(*round);
      if (round->kind == Round::Kind::send_and_end) return;
      out().barrier();
    }
  }

 private:
  void carry_out(const Round& round) {
    Phase& phase = *round.phase;
    SourceRecord& record = phase.sources[setup_.index];
    std::call_once(phase.started, [&] { phase.start = meters_.start(); });
    sampler_.pick_one_in(blocks_per_stamp(phase, phase.pace.rate));
    if (round.kind == Round::Kind::fill_count_windows) {
      record.tuples = input_.fill_count_windows(out(), setup_.block);
    } else if (phase.pace.is_flat_out()) {
      send_flat_out(record, setup_.share.of_count(round.budget),
                    phase.duration ? phase.start + *phase.duration : kNever);
    } else if (phase.pace.trace) {
      send_trace(record, phase);
    } else {
      send_paced(record, setup_.share.of_count(round.budget), phase);
    }
    record.stopped = now();
    input_.publish_position();
  }

  [[nodiscard]] std::uint64_t blocks_per_stamp(const Phase& phase,
                                               std::optional<double> rate) const noexcept {
    if (setup_.stamps_all || phase.pace.speedup) return 1;
    const std::uint64_t tuples = input_.graph_sends_singly() ? kTokensPerStamp : kTuplesPerStamp;
    auto blocks = static_cast<double>(std::max(kBlocksPerStamp, tuples / setup_.block));
    if (rate) blocks = std::min(blocks, setup_.share.of_rate(*rate) / kPacedStampsPerSecond);
    return std::min(static_cast<std::uint64_t>(blocks),
                    setup_.share.of_count(phase.tuples) / setup_.block / kStampsInShortRun);
  }

  /// A short cut for single tuples up to the next stamp. Returns how many it sent.
  std::uint64_t send_unstamped(std::uint64_t most) {
    if (setup_.block != 1 || !input_.is_timeless()) return 0;
    const std::uint64_t count = sampler_.skip(most);
    input_.send_singly(out(), count);
    return count;
  }

  [[gnu::noinline]] void send_flat_out(SourceRecord& record, std::uint64_t budget, Nanos deadline) {
    std::uint64_t sent = record.tuples;
    const std::uint64_t block = setup_.block;
    LoopedInput& input = input_;
    while (sent < budget) {
      sent += send_unstamped(budget - sent - 1);
      const Batch& batch = input.next(std::min(block, budget - sent));
      sent += batch.size;
      if (!sampler_.pick() && !input.fires_time_windows()) [[likely]] {
        out().send(batch);
        continue;
      }
      const Nanos time = now();
      Batch stamped = batch;
      stamped.stamp = {.due = time, .sent = time};
      out().send(stamped);
      input.publish_position();
      if (time >= deadline) break;
    }
    record.tuples = sent;
  }

  void send_paced(SourceRecord& record, std::uint64_t budget, const Phase& phase) {
    const Pace& pace = phase.pace;
    const Timetable timetable{input_, record.first_position,
                              pace.rate ? kSecond / setup_.share.of_rate(*pace.rate) : 0,
                              pace.speedup.value_or(1), record.first_due};
    const std::uint64_t total = phase.duration ? timetable.due_by(*phase.duration, 0, kEndless / 4)
                                               : setup_.share.of_count(phase.tuples);
    record.planned = phase.duration.value_or(total != 0 ? timetable.due(total - 1) : 0);
    const Nanos end = phase.start + record.planned;
    // A source that falls behind gives up soon after its time, unless it was given a count.
    const Nanos deadline = phase.duration ? end + grace_for(record.planned) : kNever;
    send_as_due(record, timetable, std::min(total, budget), deadline, phase);
    record.sent_all = record.tuples == total;
    if (record.sent_all && now() < end) out().sleep_until(end);
  }

  /// What is not sent by the end of its step is never taken from the input.
  void send_trace(SourceRecord& record, const Phase& phase) {
    const Nanos start = phase.start;
    for (const Trace::Step& step : phase.pace.trace->steps()) {
      const auto due = static_cast<std::uint64_t>(setup_.share.of_rate(step.due_by(step.end)));
      const std::uint64_t limit = due - record.dropped;
      if (limit == record.tuples) continue;
      const double period = kSecond / setup_.share.of_rate(step.rate);
      const double tuples_ahead =
          static_cast<double>(record.dropped) - setup_.share.of_rate(step.due_before);
      const Timetable timetable{input_, 0, period, 1,
                                static_cast<double>(step.start) + tuples_ahead * period};
      sampler_.pick_one_in(blocks_per_stamp(phase, step.rate));
      send_as_due(record, timetable, limit, start + step.end + kGraceOfStep, phase);
      record.dropped += limit - record.tuples;
    }
    record.planned = *phase.duration;
    record.sent_all = record.dropped == 0;
    if (now() < start + record.planned) out().sleep_until(start + record.planned);
  }

  /// Until `record` counts `limit` tuples, or the source is still behind at `deadline`.
  void send_as_due(SourceRecord& record, const Timetable& timetable, std::uint64_t limit,
                   Nanos deadline, const Phase& phase) {
    const Nanos start = phase.start;
    std::uint64_t known_due = record.tuples;
    for (Nanos time = now(); record.tuples < limit && time < deadline;) {
      const bool caught_up = record.tuples == known_due;
      if (caught_up) {
        time = now();
        if (const Nanos due = start + timetable.due(known_due); time < due) {
          phase.pace.spins ? out().spin_until(due) : out().sleep_until(due);
          time = now();
          deadline = std::max(deadline, time + kGraceOfStep);
        }
        known_due = timetable.due_by(time - start, known_due + 1, limit);
      }
      const std::uint64_t unstamped = send_unstamped(known_due - record.tuples - 1);
      record.tuples += unstamped;
      Batch batch = input_.next(std::min<std::uint64_t>(setup_.block, known_due - record.tuples));
      const bool sampled = sampler_.pick();
      if (sampled || input_.fires_time_windows()) {
        if (!caught_up || unstamped != 0) time = now();
        stamp(batch, timetable, record.tuples, start, time);
        if (sampled) record_lag(record, batch);
      }
      out().send(batch);
      record.tuples += batch.size;
      input_.publish_position();
    }
  }

  void stamp(Batch& batch, const Timetable& timetable, std::uint64_t first, Nanos start,
             Nanos sent) {
    stamps_.resize(std::max<std::size_t>(stamps_.size(), batch.size));
    for (std::size_t row = 0; row < batch.size; ++row) {
      stamps_[row] = {.due = start + timetable.due(first + row), .sent = sent};
    }
    batch.stamps = stamps_.data();
  }

  /// The middle row of each few stands for them all; their lags differ by a few periods at most.
  static void record_lag(SourceRecord& record, const Batch& batch) {
    constexpr std::size_t kRowsPerLag = 16;
    const std::size_t stride = batch.size < 4 * kRowsPerLag ? 1 : kRowsPerLag;
    for (std::size_t first = 0; first < batch.size; first += stride) {
      const std::size_t rows = std::min(stride, batch.size - first);
      const Stamp stamp = batch.stamps[first + rows / 2];
      record.lag.record(stamp.sent - stamp.due, rows);
    }
  }

  const SourceSetup setup_;
  LoopedInput& input_;
  Round& first_;
  Meters& meters_;
  Sampler sampler_;
  std::vector<Stamp> stamps_;
};

}  // namespace

NodePtr make_timed_source(const SourceSetup& setup, Round& first, Meters& meters) {
  return std::make_unique<TimedSource>(setup, first, meters);
}

}  // namespace headrace::detail
