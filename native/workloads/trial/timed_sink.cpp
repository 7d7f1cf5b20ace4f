#include "trial/timed_sink.hpp"

#include <utility>

namespace headrace::detail {
namespace {

class TimedSink final : public Node {
 public:
  TimedSink(ResultTaker take, Round& first, Meters& meters)
      : take_(std::move(take)), round_(&first), meters_(meters) {}

  void process(const Batch& batch) override {
    round_->stretch->sink.results += batch.size;
    if (batch.stamps != nullptr || batch.stamp) record_latency(batch, *round_->stretch);
    take_(batch);
  }

  void on_barrier() override {
    round_->stretch->sink.reading = meters_.read();
    std::exchange(round_, round_->next)->drained.set();
  }

  void finish() override { on_barrier(); }

 private:
  static void record_latency(const Batch& batch, Stretch& stretch) {
    const Nanos time = now();
    const Nanos middle = stretch.start + stretch.duration.value_or(0) / 2;
    const std::size_t stamps = batch.stamps != nullptr ? batch.size : 1;
    const std::size_t results_per_stamp = batch.stamps != nullptr ? 1 : batch.size;
    for (std::size_t row = 0; row < stamps; ++row) {
      const Stamp stamp = batch.stamp_at(row);
      if (!stamp) continue;
      stretch.sink.latency[stamp.due < middle ? 0 : 1].record(time - stamp.due, results_per_stamp);
      stretch.sink.transit.record(time - stamp.sent, results_per_stamp);
    }
  }

  ResultTaker take_;
  Round* round_;
  Meters& meters_;
};

}  // namespace

NodePtr make_timed_sink(ResultTaker take, Round& first, Meters& meters) {
  return std::make_unique<TimedSink>(std::move(take), first, meters);
}

}  // namespace headrace::detail
