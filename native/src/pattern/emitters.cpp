#include "emitters.hpp"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "scatter.hpp"

namespace headrace::detail {
namespace {

class ScatteringEmitter : public Node {
 public:
  ScatteringEmitter(const EmitterStep& step, std::size_t batch)
      : windows_(step.windows),
        receivers_(static_cast<Position>(step.receivers)),
        scatter_(step.receivers, batch) {}

 protected:
  const Windows windows_;
  const Divisor receivers_;
  Scatter scatter_;
};

/// Deals rows in turn. Under count windows the turn is each key's own, so that a mapper can tell
/// which row is its last of a window.
class DealingEmitter final : public ScatteringEmitter {
 public:
  using ScatteringEmitter::ScatteringEmitter;

  void process(const Batch& batch) override {
    const bool has_gaps = windows_.slide() > windows_.length();
    const bool by_time = windows_.axis() == Axis::time;
    scatter_.send(batch, out(), [&](RowIndex row) {
      const KeyId key = batch.key_at(row);
      if (has_gaps && !windows_.hold(key, batch.positions[row])) return Scatter::kNowhere;
      const Position turn = by_time ? dealt_++ : batch.positions[row] + key;
      return static_cast<LaneIndex>(receivers_.remainder(turn));
    });
  }

 private:
  Position dealt_ = 0;
};

/// For windows that do not overlap: each row goes to the replica of its one window.
class DisjointWindowEmitter final : public ScatteringEmitter {
 public:
  using ScatteringEmitter::ScatteringEmitter;

  void process(const Batch& batch) override {
    scatter_.send(batch, out(), [&](RowIndex row) {
      const KeyId key = batch.key_at(row);
      const auto [first, last] = windows_.holding(key, batch.positions[row]);
      if (first > last) return Scatter::kNowhere;
      return static_cast<LaneIndex>(receivers_.remainder(receivers_.remainder(first) + key));
    });
  }
};

/// Shares a batch among the replicas that need any of its rows (WindFlow's Algorithm 2).
class MulticastEmitter final : public Node {
 public:
  explicit MulticastEmitter(const EmitterStep& step)
      : windows_(step.windows),
        receivers_(static_cast<Position>(step.receivers)),
        chosen_(step.receivers) {}

  void process(const Batch& batch) override {
    const std::size_t replicas = chosen_.size();
    for (std::size_t row = 0; row < batch.size && lanes_.size() < replicas; ++row) {
      const KeyId key = batch.key_at(row);
      const auto [first, last] = windows_.holding(key, batch.positions[row]);
      auto lane = static_cast<LaneIndex>(receivers_.remainder(receivers_.remainder(first) + key));
      for (Position window = first; window <= last && lanes_.size() < replicas; ++window) {
        if (std::exchange(chosen_[lane], 1) == 0) lanes_.push_back(lane);
        lane = lane + 1 < replicas ? lane + 1 : 0;
      }
    }
    out().multicast(batch, lanes_);
    for (const LaneIndex lane : lanes_) chosen_[lane] = 0;
    lanes_.clear();
  }

 private:
  const Windows windows_;
  const Divisor receivers_;
  std::vector<std::uint32_t> chosen_;
  std::vector<LaneIndex> lanes_;
};

class Splitter final : public Node {
 public:
  void process(const Batch& batch) override {
    while (all_.size() < out().lanes()) all_.push_back(static_cast<LaneIndex>(all_.size()));
    out().multicast(batch, all_);
  }

 private:
  std::vector<LaneIndex> all_;
};

NodePtr make_router(const EmitterStep& step, std::size_t batch) {
  if (step.route == Route::by_key) return make_key_emitter(step.receivers, batch);
  if (step.route == Route::round_robin) return std::make_unique<DealingEmitter>(step, batch);
  if (scatters(step)) return std::make_unique<DisjointWindowEmitter>(step, batch);
  return std::make_unique<MulticastEmitter>(step);
}

}  // namespace

bool scatters(const EmitterStep& step) noexcept {
  return step.route != Route::by_window || step.windows.overlap() == 1;
}

NodePtr make_emitter(const EmitterStep& step, std::size_t batch) {
  return combine(step.numbers_rows ? make_row_numberer() : nullptr, make_router(step, batch));
}

NodePtr make_splitter() { return std::make_unique<Splitter>(); }

}  // namespace headrace::detail
