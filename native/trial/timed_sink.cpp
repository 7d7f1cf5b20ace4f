#include "trial/timed_sink.hpp"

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
    take_(batch);
  }

  std::size_t index_;
  ResultTaker take_;
  Round* round_;
  Meters& meters_;
};

}  // namespace

NodePtr make_timed_sink(std::size_t index, ResultTaker take, Round& first, Meters& meters) {
  return std::make_unique<TimedSink>(index, std::move(take), first, meters);
}

}  // namespace headrace::detail
