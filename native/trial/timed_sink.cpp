#include "trial/timed_sink.hpp"

#include <optional>
#include <utility>

namespace headrace::detail {
namespace {

class TimedSink final : public Node {
 public:
  TimedSink(std::size_t index, ResultTaker take, Round& first, Meters& meters)
      : index_(index), take_(std::move(take)), round_(&first), meters_(meters) {}

  void process(const Batch& batch) override {
    Phase& phase = *round_->phase;
    SinkRecord& record = phase.sinks[index_];
    record.results += batch.size;
    if (batch.stamps != nullptr || batch.stamp) [[unlikely]] {
      time_and_take(batch, phase, record);
    } else {
      take_(batch);
    }
  }

  void on_barrier() override {
    Round& round = *std::exchange(round_, round_->next);
    Phase& phase = *round.phase;
    const std::size_t sinks = phase.sinks.size();
    if (++round.drained_sinks < sinks) return;
    phase.reading = meters_.read();
    round.drained.set();
  }

  void finish() override { on_barrier(); }

 private:
  [[gnu::noinline]] void time_and_take(const Batch& batch, const Phase& phase, SinkRecord& record) {
    const Nanos time = now();
    const Nanos middle = phase.start + phase.duration.value_or(0) / 2;
    const std::size_t stamps = batch.stamps != nullptr ? batch.size : 1;
    const std::size_t results_per_stamp = batch.stamps != nullptr ? 1 : batch.size;
    for (std::size_t row = 0; row < stamps; ++row) {
      const Stamp stamp = batch.stamp_at(row);
      if (!stamp) continue;
      record.latency[stamp.due < middle ? 0 : 1].record(time - stamp.due, results_per_stamp);
      record.transit.record(time - stamp.sent, results_per_stamp);
    }
    if (batch.positions != nullptr && !phase.timetables.empty() &&
        phase.timetables.begin()->second.input.has_time_windows()) {
      time_windows(batch, phase, time - phase.start, record.window_latency);
    }
    take_(batch);
  }

  /// A result's position is the last one of its window. One that the end of input closed has no
  /// stamp, and may well come before its end.
  void time_windows(const Batch& batch, const Phase& phase, Nanos elapsed, Histogram& latency) {
    for (std::size_t row = 0; row < batch.size;) {
      const Position last = batch.positions[row];
      std::uint64_t results = 0;
      for (; row < batch.size && batch.positions[row] == last; ++row) {
        results += batch.stamp_at(row) ? 1 : 0;
      }
      if (last != last_of_window_) end_of_window_ = first_to_reach(last + 1, phase);
      last_of_window_ = last;
      if (end_of_window_ && results != 0) latency.record(elapsed - *end_of_window_, results);
    }
  }

  /// Nothing if all sources got there in an earlier phase, and so at another pace.
  static std::optional<Nanos> first_to_reach(Position time, const Phase& phase) {
    std::optional<Nanos> first;
    for (const auto& [source, timetable] : phase.timetables) {
      const std::optional<Nanos> reached = timetable.reaches(time);
      if (reached && (!first || reached < first)) first = reached;
    }
    return first;
  }

  std::size_t index_;
  ResultTaker take_;
  Round* round_;
  Meters& meters_;
  Position last_of_window_ = kBeforeAll;  // of the latest result
  std::optional<Nanos> end_of_window_;
};

}  // namespace

NodePtr make_timed_sink(std::size_t index, ResultTaker take, Round& first, Meters& meters) {
  return std::make_unique<TimedSink>(index, std::move(take), first, meters);
}

}  // namespace headrace::detail
