#include "trial/timed_source.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "trial/sampler.hpp"
#include "trial/send_meter.hpp"
#include "trial/timetable.hpp"

namespace headrace::detail {
namespace {

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

/// A trace's source drops nothing for waking late, or for the last tuples of a step.
constexpr Nanos kGraceOfStep = 100 * kMicrosecond;

/// A source that spins gets its meter ready this long before a tuple is due, so as not to delay it.
constexpr Nanos kLeadOfMeter = 5 * kMicrosecond;

/// A source that is behind sends full blocks. Beside a slow kernel's work on one of this size,
/// timing it does not show.
constexpr std::size_t kLeastBlockToTimeAll = 256;

// A stamp costs a clock read here and another at the sink. These keep that near 1% of the work.
constexpr std::uint64_t kTuplesPerStamp = 256;
constexpr std::uint64_t kTokensPerStamp = 8192;  // which take under a nanosecond each
constexpr std::uint64_t kBlocksPerStamp = 4;
constexpr double kPacedStampsPerSecond = 200'000;
constexpr std::uint64_t kStampsInShortRun = 1024;

class TimedSource final : public Node {
 public:
  TimedSource(const SourceSetup& setup, Round& first, Meters& meters)
      : setup_(setup), input_(setup.input), first_(first), meters_(meters) {}

  void generate() override {
    const bool has_rows = setup_.share.rows != 0;
    // One without rows must hold nothing back. It cannot end, as its thread may have a sink.
    if (!has_rows) out().watermark(std::numeric_limits<Position>::max(), {});
    input_.make_copies();
    input_.feed(out(), setup_.block);
    minimise_timer_slack();
    for (Round* round = &first_;; round = round->next) {
      out().sleep_until(round->ordered);
      if (has_rows) carry_out(*round);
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
    } else if (phase.is_in_turns) {
      take_turn(record, setup_.share.of_count(round.budget), phase);
    } else if (phase.pace.is_flat_out()) {
      send_flat_out(record, setup_.share.of_count(round.budget),
                    phase.duration ? phase.start + *phase.duration : kNever);
    } else {
      SendMeter meter(setup_.stamps_all && setup_.block >= kLeastBlockToTimeAll);
      phase.pace.trace ? send_trace(record, phase, meter)
                       : send_paced(record, setup_.share.of_count(round.budget), phase, meter);
      record.own_cpu = record.own_cpu.value_or(0) + meter.own_cpu();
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

  /// Single tuples up to the next stamp take a short cut. Returns how many are to, at most `most`.
  std::uint64_t skip_to_stamp(std::uint64_t most) {
    return setup_.block == 1 && input_.is_timeless() ? sampler_.skip(most) : 0;
  }

  [[gnu::noinline]] void send_flat_out(SourceRecord& record, std::uint64_t budget, Nanos deadline) {
    std::uint64_t sent = record.tuples;
    const std::uint64_t block = setup_.block;
    LoopedInput& input = input_;
    while (sent < budget) {
      if (const std::uint64_t unstamped = skip_to_stamp(budget - sent - 1)) {
        input.send_singly(out(), unstamped);
        sent += unstamped;
      }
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

  void take_turn(SourceRecord& record, std::uint64_t budget, const Phase& phase) {
    record.turn.tuples_before = record.tuples;
    Nanos deadline = phase.start;
    for (Checkpoint& checkpoint : record.turn.second_half) {
      deadline += phase.duration.value_or(0) / 2;
      send_flat_out(record, budget, deadline);
      checkpoint = Checkpoint::after(record.tuples);
    }
  }

  void send_paced(SourceRecord& record, std::uint64_t budget, const Phase& phase,
                  SendMeter& meter) {
    const Timetable& timetable = phase.timetables.at(setup_.index);
    record.planned = timetable.length;
    const Nanos end = phase.start + record.planned;
    // A source that falls behind gives up soon after its time, unless it was given a count.
    const Nanos deadline = phase.duration ? end + grace_for(record.planned) : kNever;
    send_as_due(record, timetable, std::min(timetable.tuples, budget), deadline, phase, meter);
    record.sent_all = record.tuples == timetable.tuples;
    if (record.sent_all && now() < end) out().sleep_until(end);
  }

  /// What is not sent by the end of its step is never taken from the input.
  void send_trace(SourceRecord& record, const Phase& phase, SendMeter& meter) {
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
      send_as_due(record, timetable, limit, start + step.end + kGraceOfStep, phase, meter);
      record.dropped += limit - record.tuples;
    }
    record.planned = *phase.duration;
    record.sent_all = record.dropped == 0;
    if (now() < start + record.planned) out().sleep_until(start + record.planned);
  }

  /// Until `record` counts `limit` tuples, or the source is still behind at `deadline`.
  void send_as_due(SourceRecord& record, const Timetable& timetable, std::uint64_t limit,
                   Nanos deadline, const Phase& phase, SendMeter& meter) {
    const Nanos start = phase.start;
    std::uint64_t known_due = record.tuples;
    for (Nanos time = now(); record.tuples < limit && time < deadline;) {
      const bool caught_up = record.tuples == known_due;
      if (caught_up) {
        time = now();
        if (const Nanos due = start + timetable.due(known_due); time < due) {
          wait_until(due, time, phase.pace, meter);
          time = now();
          deadline = std::max(deadline, time + kGraceOfStep);
        }
        known_due = timetable.due_by(time - start, known_due + 1, limit);
      }
      const std::uint64_t unstamped = skip_to_stamp(known_due - record.tuples - 1);
      if (unstamped != 0) {
        meter.time(SendMeter::Kind::run_of_singles, [&] { input_.send_singly(out(), unstamped); });
        record.tuples += unstamped;
      }
      Batch batch = input_.next(std::min<std::uint64_t>(setup_.block, known_due - record.tuples));
      const bool sampled = sampler_.pick();
      if (sampled || input_.fires_time_windows()) {
        if (!caught_up || unstamped != 0) time = now();
        stamp(batch, timetable, record.tuples, start, time);
      }
      meter.time(input_.fires_time_windows() ? SendMeter::Kind::firing : SendMeter::Kind::plain,
                 [&] { out().send(batch); });
      if (sampled) record_lag(record, batch);
      record.tuples += batch.size;
      input_.publish_position();
    }
  }

  void wait_until(Nanos due, Nanos time, const Pace& pace, SendMeter& meter) {
    if (!pace.spins) {
      out().sleep_until(due);
      meter.expect_send();
      return;
    }
    if (due - time > kLeadOfMeter) {
      out().spin_until(due - kLeadOfMeter);
      meter.expect_send();
    }
    out().spin_until(due);
  }

  void stamp(Batch& batch, const Timetable& timetable, std::uint64_t first, Nanos start,
             Nanos sent) {
    stamps_.resize(std::max<std::size_t>(stamps_.size(), batch.size));
    timetable.stamp(std::span(stamps_).first(batch.size), first, start, sent);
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
