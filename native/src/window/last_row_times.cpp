#include "headrace/window/last_row_times.hpp"

#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "headrace/memory/fifo.hpp"

namespace headrace::detail {
namespace {

struct CountedKey {
  Position rows_to_next_end;
  Fifo<Position> end_times;  // of the windows whose results are on their way
};

class EndTimeRecorder final : public Node {
 public:
  explicit EndTimeRecorder(const Windows& windows) : windows_(windows) {}

  void process(const Batch& batch) override {
    while (keys_.size() < batch.key_limit) keys_.push_back({windows_.length(), {}});
    for (std::size_t row = 0; row < batch.size; ++row) {
      CountedKey& key = keys_[batch.key_at(row)];
      if (--key.rows_to_next_end != 0) continue;
      key.rows_to_next_end = windows_.slide();
      key.end_times.push(batch.positions[row], std::numeric_limits<std::uint32_t>::max());
    }
    out().send(batch);
  }

  Position take_end_time(KeyId key) { return keys_[key].end_times.pop(); }

 private:
  const Windows windows_;
  std::vector<CountedKey> keys_;
};

class EndTimeWriter final : public Node {
 public:
  EndTimeWriter(EndTimeRecorder& recorder, KeyId key_replicas)
      : recorder_(recorder), key_replicas_(key_replicas) {}

  void process(const Batch& batch) override {
    times_.resize(batch.size);
    for (std::size_t row = 0; row < batch.size; ++row) {
      times_[row] = recorder_.take_end_time(batch.key_at(row) / key_replicas_);
    }
    Batch timed = batch;
    timed.positions = times_.data();
    out().send(timed);
  }

 private:
  EndTimeRecorder& recorder_;
  const KeyId key_replicas_;
  std::vector<Position> times_;
};

}  // namespace

NodePtr with_last_row_times(const WindowTask& task, NodePtr windows) {
  auto recorder = std::make_unique<EndTimeRecorder>(task.windows);
  auto writer = std::make_unique<EndTimeWriter>(*recorder, task.key_replicas);
  return combine(std::move(recorder), combine(std::move(windows), std::move(writer)));
}

}  // namespace headrace::detail
