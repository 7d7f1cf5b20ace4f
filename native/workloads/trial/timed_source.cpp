#include "trial/timed_source.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace headrace::detail {
namespace {

constexpr std::uint64_t kEndless = std::numeric_limits<std::uint64_t>::max();
constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

// A stamp costs a clock read here and another at the sink. These keep that near 1% of the work.
constexpr std::uint64_t kTuplesPerStamp = 256;
constexpr std::uint64_t kBlocksPerStamp = 4;
constexpr double kPacedStampsPerSecond = 200'000;
constexpr std::uint64_t kStampsInShortRun = 1024;

/// Picks blocks at random, since a fixed stride could fall in step with the slide.
class Sampler {
 public:
  explicit Sampler(std::uint64_t one_in) : limit_(kEndless / std::max<std::uint64_t>(one_in, 1)) {}

  bool pick() noexcept {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return state_ <= limit_;
  }

 private:
  std::uint64_t limit_;
  std::uint64_t state_ = 0;
};

class TimedSource final : public Node {
 public:
  TimedSource(std::unique_ptr<Supply> supply, const SourceSetup& setup, StartLine& line,
              SourceRecord& result)
      : supply_(std::move(supply)),
        setup_(setup),
        sampler_(blocks_per_stamp()),
        line_(line),
        result_(result) {}

  void generate() override {
    const Schedule& schedule = setup_.schedule;
    minimise_timer_slack();
    std::uint64_t untimed = send_flat_out(schedule.fill, kNever);
    if (schedule.warmup > 0) untimed += send(now(), schedule.warmup, std::nullopt);
    record_ = {};
    record_.untimed_tuples = untimed;
    const Nanos start = await_start();
    record_.timed_tuples = send(start, schedule.duration, schedule.tuples);
    result_ = std::move(record_);
  }

 private:
  [[nodiscard]] std::uint64_t blocks_per_stamp() const {
    const Schedule& schedule = setup_.schedule;
    if (setup_.stamps_all) return 1;
    std::uint64_t blocks = std::max(kBlocksPerStamp, kTuplesPerStamp / setup_.block);
    if (schedule.rate) {
      blocks = static_cast<std::uint64_t>(
          std::min(static_cast<double>(blocks), *schedule.rate / kPacedStampsPerSecond));
    }
    return std::min(blocks, schedule.tuples.value_or(kEndless) / setup_.block / kStampsInShortRun);
  }

  Nanos await_start() {
    out().barrier();
    if (setup_.leads) {
      out().sleep_until(line_.drained);
      line_.start = line_.meters.start();
      line_.started.set();
    }
    out().sleep_until(line_.started);
    out().barrier();  // every thread's account of its time starts over
    return line_.start;
  }

  std::uint64_t send(Nanos start, std::optional<Nanos> duration,
                     std::optional<std::uint64_t> tuples) {
    const std::optional<double> rate = setup_.schedule.rate;
    if (!rate)
      return send_flat_out(tuples.value_or(kEndless), duration ? start + *duration : kNever);
    const double period = kSecond / *rate;
    const Nanos planned =
        duration.value_or(std::llround(period * static_cast<double>(tuples.value_or(0))));
    const std::uint64_t total = tuples.value_or(
        static_cast<std::uint64_t>(std::llround(static_cast<double>(planned) / period)));
    // A source that falls behind gives up soon after its time, unless it was given a count.
    const Nanos deadline = tuples ? kNever : start + planned + Schedule::grace(planned);
    const std::uint64_t sent = send_paced({start, period, start + planned}, total, deadline);
    record_.planned = planned;
    record_.sent_all = sent == total;
    if (now() < start + planned) out().sleep_until(start + planned);
    return sent;
  }

  std::uint64_t send_flat_out(std::uint64_t total, Nanos deadline) {
    std::uint64_t sent = 0;
    for (Nanos time = 0; sent < total && time < deadline;) {
      Batch batch = supply_->next(std::min<std::uint64_t>(setup_.block, total - sent));
      if (sampler_.pick() || supply_->fires_time_windows()) {
        time = now();
        batch.stamp = {.due = time, .sent = time};
      }
      out().send(batch);
      sent += batch.size;
    }
    return sent;
  }

  /// Tuple `i`, counted from 1, is due `i` periods after the start, and the last by the end.
  struct Timetable {
    Nanos start;
    double period;
    Nanos end;

    [[nodiscard]] Nanos due(std::uint64_t tuple) const noexcept {
      return std::min(end, start + static_cast<Nanos>(static_cast<double>(tuple) * period));
    }
    [[nodiscard]] std::uint64_t due_by(Nanos time) const noexcept {
      if (time >= end) return kEndless;
      return static_cast<std::uint64_t>(static_cast<double>(time - start) / period);
    }
  };

  std::uint64_t send_paced(const Timetable& timetable, std::uint64_t total, Nanos deadline) {
    std::uint64_t sent = 0;
    std::uint64_t known_due = 0;
    for (Nanos time = 0; sent < total && time < deadline;) {
      const bool caught_up = sent == known_due;
      if (caught_up) {
        time = wait_until(timetable.due(sent + 1));
        known_due = std::clamp(timetable.due_by(time), sent + 1, total);
      }
      Batch batch = supply_->next(std::min<std::uint64_t>(setup_.block, known_due - sent));
      const bool sampled = sampler_.pick();
      if (sampled || supply_->fires_time_windows()) {
        if (!caught_up) time = now();
        stamp_rows(batch, timetable, sent, time);
        for (std::size_t row = 0; sampled && row < batch.size; ++row) {
          record_.lag.record(time - stamps_[row].due);
        }
      }
      out().send(batch);
      sent += batch.size;
    }
    return sent;
  }

  void stamp_rows(Batch& batch, const Timetable& timetable, std::uint64_t sent, Nanos time) {
    if (stamps_.size() < batch.size) stamps_.resize(batch.size);
    for (std::size_t row = 0; row < batch.size; ++row) {
      stamps_[row] = {.due = timetable.due(sent + row + 1), .sent = time};
    }
    batch.stamps = stamps_.data();
  }

  /// Returns the time.
  Nanos wait_until(Nanos due) {
    const Nanos time = now();
    if (time >= due) return time;
    if (setup_.schedule.spins) {
      out().spin_until(due);
    } else {
      out().sleep_until(due);
    }
    return now();
  }

  std::unique_ptr<Supply> supply_;
  const SourceSetup setup_;
  Sampler sampler_;
  StartLine& line_;
  SourceRecord& result_;
  SourceRecord record_;
  std::vector<Stamp> stamps_;
};

}  // namespace

NodePtr make_timed_source(std::unique_ptr<Supply> supply, const SourceSetup& setup, StartLine& line,
                          SourceRecord& record) {
  return std::make_unique<TimedSource>(std::move(supply), setup, line, record);
}

}  // namespace headrace::detail
