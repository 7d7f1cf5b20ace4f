#include "emitters.hpp"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {
namespace {

/// Splits batches among lanes. Its cost for a row does not depend on how many lanes there are.
class Scatter {
 public:
  Scatter(std::size_t lanes, std::size_t batch)
      :  // The odd cache line keeps the lists' ends from all falling into one cache set.
        stride_(batch + kCacheLine / sizeof(RowIndex)),
        rows_(std::make_unique_for_overwrite<RowIndex[]>(lanes * stride_)),
        lists_(lanes) {
    for (LaneIndex lane = 0; lane < lanes; ++lane) {
      lists_[lane] = {.next = first_of(lane), .end = first_of(lane) + batch};
    }
  }

  static constexpr LaneIndex kNowhere = ~LaneIndex{0};

  /// `lane_of(row)` is called once for each row in turn, before that row is read from `batch`.
  template <class LaneOf>
  void send(const Batch& batch, Output& out, LaneOf lane_of) {
    if (batch.size == 1) {
      if (const LaneIndex lane = lane_of(0); lane != kNowhere) out.send(batch, lane);
      return;
    }
    List* const lists = lists_.data();
    for (RowIndex row = 0, size = batch.size; row < size; ++row) {
      const LaneIndex lane = lane_of(row);
      if (lane == kNowhere) continue;
      List& list = lists[lane];
      *list.next++ = row;
      if (list.next == list.end) [[unlikely]] {
        send_list(batch, out, lane);
      }
    }
    for (LaneIndex lane = 0; lane < lists_.size(); ++lane) send_list(batch, out, lane);
  }

 private:
  struct List {
    RowIndex* next;
    RowIndex* end;
  };

  [[nodiscard]] RowIndex* first_of(LaneIndex lane) const { return &rows_[lane * stride_]; }

  void send_list(const Batch& batch, Output& out, LaneIndex lane) {
    out.send_rows(batch, {first_of(lane), std::exchange(lists_[lane].next, first_of(lane))}, lane);
  }

  std::size_t stride_;
  std::unique_ptr<RowIndex[]> rows_;
  std::vector<List> lists_;
};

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

/// Key `k` goes to replica `k % n` as key `k / n`, so that each replica's keys are dense too.
class KeyEmitter final : public ScatteringEmitter {
 public:
  using ScatteringEmitter::ScatteringEmitter;

  void process(const Batch& batch) override {
    if (batch.keys == nullptr) {
      out().send(batch);
      return;
    }
    if (local_keys_.size() < batch.size) local_keys_.resize(batch.size);
    Batch local = batch;
    local.keys = local_keys_.data();
    local.key_limit = static_cast<KeyId>(receivers_.quotient(batch.key_limit - 1) + 1);
    scatter_.send(
        local, out(),
        [keys = batch.keys, local_keys = local_keys_.data(), n = receivers_](RowIndex row) {
          const KeyId key = keys[row];
          const auto local_key = static_cast<KeyId>(n.quotient(key));
          local_keys[row] = local_key;
          return key - local_key * static_cast<KeyId>(n.value());
        });
  }

 private:
  std::vector<KeyId> local_keys_;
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

NodePtr make_router(const EmitterStep& step, std::size_t batch) {
  if (step.route == Route::by_key) {
    if (step.receivers == 1) return std::make_unique<Node>();
    return std::make_unique<KeyEmitter>(step, batch);
  }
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

}  // namespace headrace::detail
