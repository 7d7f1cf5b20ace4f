#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/window/count_slicer.hpp"
#include "headrace/window/result_columns.hpp"
#include "headrace/window/slide_stacks.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// Count windows of an aggregate, for an operator that gets all of a key's rows. A window is then
/// some whole slides and the head of one more, and no row needs a position. Rows are sliced first
/// and the slices merged afterwards, so that the cache misses of many windows overlap.
template <class Aggregate>
class CountOperator final : public Node {
  using State = typename Aggregate::State;
  using Slicer = CountSlicer<Aggregate>;
  using Stacks = SlideStacks<Aggregate>;

 public:
  static bool can_do(const WindowTask& task) noexcept {
    return !task.rows_have_positions && !task.within && Slicer::can_slice(task.windows);
  }

  CountOperator(const WindowTask& task, const Aggregate& aggregate)
      : task_(task),
        aggregate_(aggregate),
        slicer_(task.windows, aggregate),
        stacks_(depth_, aggregate) {}

  void process(const Batch& batch) override {
    if (batch.key_limit > key_limit_) [[unlikely]] {
      add_keys(batch.key_limit);
    }
    if (batch.size != 1) return process_in_parts(batch);
    if (const auto slices = slicer_.add(batch, 0, 1); !slices.empty()) merge(slices, batch);
  }

  void finish() override {
    columns_.caused_by({});
    for (KeyId id = 0; task_.emits_partial && id < key_limit_; ++id) close_incomplete_windows(id);
    flush();
    Node::finish();
  }

 private:
  struct Key {
    typename Stacks::Key stacks;
    Position head_end;  // the last row of the next slice that is a head
  };

  enum class Part : std::uint8_t { head, tail };

  [[gnu::noinline]] void add_keys(KeyId limit) {
    slicer_.add_keys(limit);
    keys_.resize(limit);
    if (has_tails_) parts_.resize(limit, Part::head);
    for (; key_limit_ < limit; ++key_limit_) keys_[key_limit_].head_end = first_end_ % slide_;
  }

  [[gnu::noinline]] void process_in_parts(const Batch& batch) {
    for (RowIndex first = 0; first < batch.size;) {
      const RowIndex end = first + std::min<RowIndex>(batch.size - first, Slicer::kMostRows);
      merge(slicer_.add(batch, first, end), batch);
      first = end;
    }
  }

  [[gnu::noinline]] void merge(std::span<typename Slicer::Slice> slices, const Batch& batch) {
    // Copies of members stay in registers, as no store can change them.
    Key* const keys = keys_.data();
    const KeyId* const ids = batch.keys;
    const Position slide = slide_;
    const Position first_end = first_end_;
    const bool has_tails = has_tails_;
    const std::uint32_t depth = depth_;
    State* const values = values_.get();
    columns_.caused_by(batch);
    ResultColumns::Cursor results = columns_.cursor();
    for (auto& [state, row] : slices) {
      const KeyId id = ids != nullptr ? ids[row] : 0;
      Key& key = keys[id];
      if (has_tails && take_tail(id, state)) continue;
      const Position end = std::exchange(key.head_end, key.head_end + slide);
      if (end >= first_end) [[likely]] {
        values[results.size] =
            depth != 0 ? stacks_.merged_with(key.stacks, state) : std::move(state);
        results.add(id, end, row);
      }
      if (depth == 0) continue;
      stacks_.newest(key.stacks) = std::move(state);  // NOLINT(bugprone-use-after-move)
      if (!has_tails) stacks_.push(key.stacks);
    }
    columns_.advance_to(results);
    flush();
  }

  /// False if the key's slice is a head.
  [[gnu::noinline]] bool take_tail(KeyId id, const State& state) {
    const bool is_tail = parts_[id] == Part::tail;
    parts_[id] = is_tail ? Part::head : Part::tail;
    if (is_tail && depth_ != 0) {
      aggregate_.merge(stacks_.newest(keys_[id].stacks), state);
      stacks_.push(keys_[id].stacks);
    }
    return is_tail;
  }

  [[gnu::cold]] void close_incomplete_windows(KeyId id) {
    Key& key = keys_[id];
    const auto [rows, unfinished] = slicer_.unfinished(id);
    // A slide whose tail has begun counts as a whole one, with nothing after it.
    const bool in_tail = has_tails_ && take_tail(id, unfinished);
    const auto slides =
        static_cast<std::uint32_t>(std::min<Position>(key.head_end / slide_, depth_));
    Position last = std::max(key.head_end, first_end_);
    const auto emit = [&](State result) {
      values_[columns_.size()] = std::move(result);
      columns_.add(id, last, 0);
      last += slide_;
      if (columns_.size() == Slicer::kMostRows) flush();
    };
    stacks_.drain(key.stacks, slides, in_tail ? State{} : unfinished, emit);
    if (!in_tail && rows != 0) emit(unfinished);
  }

  void flush() {
    if (columns_.size() == 0) return;
    columns_.relabel(task_);
    out().send(columns_.take(values_.get(), std::size_t{key_limit_} * task_.key_replicas));
  }

  const WindowTask task_;
  const Position slide_ = task_.windows.slide();
  const Position first_end_ = task_.windows.length() - 1;
  const std::uint32_t depth_ = static_cast<std::uint32_t>(task_.windows.overlap() - 1);
  const bool has_tails_ = task_.windows.length() % slide_ != 0;
  KeyId key_limit_ = 0;
  [[no_unique_address]] Aggregate aggregate_;
  Slicer slicer_;
  Stacks stacks_;
  std::vector<Key> keys_;
  std::vector<Part> parts_;  // of each key's open slice
  ResultColumns columns_;
  std::unique_ptr<State[]> values_ = std::make_unique<State[]>(Slicer::kMostRows);
};

}  // namespace headrace::detail
