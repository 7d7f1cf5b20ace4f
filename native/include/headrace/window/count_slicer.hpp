#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"
#include "headrace/window/aggregate.hpp"
#include "headrace/window/result_columns.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// Folds each key's rows from one window bound to the next into a single state, and sends that on
/// as one row, with the number of the last. This leaves an add and a countdown per tuple.
template <class Aggregate>
class CountSlicer final : public Node {
  using Input = typename Aggregate::Input;
  using State = typename Aggregate::State;
  using Count = std::uint32_t;

 public:
  static bool can_slice(const Windows& windows) noexcept {
    return windows.slide() <= std::numeric_limits<Count>::max();
  }

  // Each slide has one window start and one end, so slices alternate between two lengths.
  CountSlicer(const WindowTask& task, Aggregate aggregate)
      : aggregate_(std::move(aggregate)),
        slide_(static_cast<Count>(task.windows.slide())),
        first_length_(static_cast<Count>((task.windows.length() - 1) % slide_ + 1)),
        emits_partial_(task.emits_partial) {}

  void process(const Batch& batch) override {
    if (batch.key_limit > open_.size()) {
      open_.resize(batch.key_limit, {.left = first_length_, .length = first_length_});
      ends_.resize(batch.key_limit, first_length_);
    }
    columns_.caused_by(batch);
    const auto rows = batch.tuples_as<Input>();
    for (std::size_t first = 0; first < rows.size(); first += ResultColumns::kCapacity) {
      const std::size_t end = std::min(rows.size(), first + ResultColumns::kCapacity);
      if (end - first >= kShortestRun && slide_ >= kShortestRun && has_one_key(batch, first, end)) {
        fold_run(batch.key_at(first), rows, first, end);
      } else if (batch.keys != nullptr) {
        add_rows([keys = batch.keys](std::size_t row) { return keys[row]; }, rows, first, end);
      } else {
        add_rows([](std::size_t /*row*/) { return KeyId{0}; }, rows, first, end);
      }
      flush();
    }
  }

  void finish() override {
    columns_.caused_by({});
    for (KeyId key = 0; emits_partial_ && key < open_.size(); ++key) {
      Slice& slice = open_[key];
      if (slice.left == slice.length) continue;
      ends_[key] -= slice.left;
      close(key, slice, 0);
      if (columns_.size() == ResultColumns::kCapacity) flush();
    }
    flush();
    Node::finish();
  }

 private:
  /// Vector code pays from about this many rows on.
  static constexpr std::size_t kShortestRun = 8;

  struct Slice {
    State state{};
    Count left = 0;
    Count length = 0;
  };

  static bool has_one_key(const Batch& batch, std::size_t first, std::size_t end) noexcept {
    const KeyId* keys = batch.keys;
    return keys == nullptr ||
           (keys[first] == keys[end - 1] && std::equal(keys + first + 1, keys + end, keys + first));
  }

  template <class KeyOf>
  void add_rows(KeyOf key_of, std::span<const Input> rows, std::size_t first, std::size_t end) {
    Slice* const open = open_.data();
    for (std::size_t row = first; row < end; ++row) {
      const KeyId key = key_of(row);
      Slice& slice = open[key];
      aggregate_.add(slice.state, rows[row]);
      if (--slice.left == 0) [[unlikely]] {
        close(key, slice, row);
      }
    }
  }

  void fold_run(KeyId key, std::span<const Input> rows, std::size_t row, std::size_t end) {
    Slice& slice = open_[key];
    while (row < end) {
      const auto count = static_cast<Count>(std::min<std::size_t>(slice.left, end - row));
      aggregate_.merge(slice.state, fold_rows(aggregate_, rows.subspan(row, count)));
      row += count;
      slice.left -= count;
      if (slice.left == 0) close(key, slice, row - 1);
    }
  }

  [[gnu::always_inline]] void close(KeyId key, Slice& slice, std::size_t row) {
    states_.push_back(std::exchange(slice.state, State{}));
    columns_.add(key, ends_[key] - 1, row);
    slice.length = slice.length == slide_ ? slide_ : slide_ - slice.length;
    slice.left = slice.length;
    ends_[key] += slice.length;
  }

  void flush() {
    if (columns_.size() == 0) return;
    out().send(columns_.take(states_.data(), open_.size()));
    states_.clear();
  }

  [[no_unique_address]] Aggregate aggregate_;
  const Count slide_;
  const Count first_length_;
  const bool emits_partial_;
  std::vector<Slice> open_;
  std::vector<Position> ends_;  // of the open slices; apart, to keep those few cache lines
  ResultColumns columns_;
  Buffer<State> states_;
};

}  // namespace headrace::detail
