#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"
#include "headrace/window/result_columns.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// The states of the keys that have rows in one slice of time: a hash table with open addressing.
template <class State>
class SliceStates {
 public:
  static constexpr KeyId kFree = std::numeric_limits<KeyId>::max();

  struct Slot {
    KeyId key = kFree;
    State state{};
  };

  State& operator[](KeyId key) {
    Slot* slot = &find(key);
    if (slot->key == kFree) [[unlikely]] {
      if (2 * ++used_ > slots_.size()) slot = &grow_and_find(key);
      slot->key = key;
    }
    return slot->state;
  }

  std::vector<Slot>& slots() noexcept { return slots_; }

 private:
  Slot& find(KeyId key) noexcept {
    // Multiplying by the golden ratio spreads any run of dense ids almost without collisions.
    std::size_t index = (key * 0x9E3779B97F4A7C15ULL) >> shift_;
    while (slots_[index].key != key && slots_[index].key != kFree) {
      index = (index + 1) & (slots_.size() - 1);
    }
    return slots_[index];
  }

  [[gnu::noinline]] Slot& grow_and_find(KeyId key) {
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(4 * slots_.size()));
    shift_ -= 2;
    for (Slot& slot : old) {
      if (slot.key != kFree) find(slot.key) = std::move(slot);
    }
    return find(key);
  }

  std::vector<Slot> slots_ = std::vector<Slot>(2);
  int shift_ = 63;
  std::size_t used_ = 0;
};

/// Folds rows that come in any order into one state per key and slice of time between two window
/// bounds. Once the watermark has passed a slice, its states go on as rows, and so in order.
template <class Aggregate>
class TimeSlicer final : public Node {
  using State = typename Aggregate::State;

 public:
  TimeSlicer(const WindowTask& task, Aggregate aggregate)
      : aggregate_(std::move(aggregate)),
        grid_(task.windows.of_any_key().slide()),
        origin_(task.windows.of_any_key().origin_of(0)),
        end_offset_(grid_.remainder(task.windows.length())) {}

  void process(const Batch& batch) override {
    key_limit_ = std::max(key_limit_, batch.key_limit);
    const auto rows = batch.tuples_as<typename Aggregate::Input>();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Position time = batch.positions[row];
      if (time < start_ || time >= end_) find_slice(time);
      aggregate_.add((*states_)[batch.key_at(row)], rows[row]);
    }
  }

  void on_watermark(Position time, Stamp stamp) override {
    release(time, stamp);
    Node::on_watermark(time, stamp);
  }

  void finish() override {
    release(std::numeric_limits<Position>::max(), {});
    Node::finish();
  }

 private:
  [[gnu::noinline]] void find_slice(Position time) {
    const Position offset = grid_.remainder(time - origin_);
    const bool before_end = offset < end_offset_;
    start_ = time - offset + (before_end ? 0 : end_offset_);
    end_ = time - offset + (before_end ? end_offset_ : grid_.value());
    const auto [slice, is_new] = slices_by_end_.try_emplace(end_);
    if (is_new) ends_.push(end_);
    states_ = &slice->second;
  }

  void release(Position watermark, Stamp stamp) {
    columns_.caused_by({.stamp = stamp});
    while (!ends_.empty() && ends_.top() <= watermark) {
      auto slice = slices_by_end_.extract(ends_.top());
      ends_.pop();
      end_ = start_;
      for (auto& slot : slice.mapped().slots()) {
        if (slot.key == SliceStates<State>::kFree) continue;
        released_.push_back(std::move(slot.state));
        columns_.add(slot.key, slice.key() - 1, 0);
        if (columns_.size() == ResultColumns::kCapacity) flush();
      }
    }
    flush();
  }

  void flush() {
    out().send(columns_.take(released_.data(), key_limit_));
    released_.clear();
  }

  [[no_unique_address]] Aggregate aggregate_;
  const Divisor grid_;
  const Position origin_;
  const Position end_offset_;
  // A shuffled table keeps millions of slices open, and a tree would miss the cache at each level.
  std::unordered_map<Position, SliceStates<State>> slices_by_end_;
  std::priority_queue<Position, std::vector<Position>, std::greater<>> ends_;
  // The slice of the last row, which is most likely that of the next.
  Position start_ = 0;
  Position end_ = 0;
  SliceStates<State>* states_ = nullptr;
  KeyId key_limit_ = 1;
  ResultColumns columns_;
  Buffer<State> released_;
};

}  // namespace headrace::detail
