#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"
#include "headrace/window/aggregate.hpp"
#include "headrace/window/result_columns.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// Folds each key's rows from one window bound to the next into a single state, and sends that on
/// as one row, with the number of the last. A tuple then costs an add and a countdown, and touches
/// only its key's state and one byte, so that thousands of keys fit the first-level cache.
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
    if (batch.key_limit > slices_.size()) add_keys(batch.key_limit);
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
    for (KeyId key = 0; emits_partial_ && key < slices_.size(); ++key) {
      if (rows_left(key) == slices_[key].length) continue;
      slices_[key].end -= rows_left(key);
      close(key, 0);
      if (columns_.size() == ResultColumns::kCapacity) flush();
    }
    flush();
    Node::finish();
  }

 private:
  /// Vector code pays from about this many rows on.
  static constexpr std::size_t kShortestRun = 8;

  /// Not a character type, whose stores could alias everything else.
  enum class Countdown : std::uint8_t { expired = 0, longest = 255 };

  struct OpenState {
    State state{};
  };

  struct Slice {
    Position end;
    Count length;
    Count after_countdown;  // rows still to come once the countdown has expired
  };

  static bool has_one_key(const Batch& batch, std::size_t first, std::size_t end) noexcept {
    const KeyId* keys = batch.keys;
    return keys == nullptr ||
           (keys[first] == keys[end - 1] && std::equal(keys + first + 1, keys + end, keys + first));
  }

  void add_keys(KeyId limit) {
    auto key = static_cast<KeyId>(slices_.size());
    open_.resize(limit);
    countdowns_.resize(limit);
    slices_.resize(limit, {.end = first_length_, .length = first_length_, .after_countdown = 0});
    for (; key < limit; ++key) set_rows_left(key, first_length_);
  }

  [[nodiscard]] Count rows_left(KeyId key) const noexcept {
    return static_cast<Count>(countdowns_[key]) + slices_[key].after_countdown;
  }

  void set_rows_left(KeyId key, Count rows) noexcept {
    const Count counted = std::min(rows, static_cast<Count>(Countdown::longest));
    countdowns_[key] = static_cast<Countdown>(counted);
    slices_[key].after_countdown = rows - counted;
  }

  template <class KeyOf>
  void add_rows(KeyOf key_of, std::span<const Input> rows, std::size_t first, std::size_t end) {
    OpenState* const open = open_.data();
    Countdown* const countdowns = countdowns_.data();
    for (std::size_t row = first; row < end; ++row) {
      const KeyId key = key_of(row);
      aggregate_.add(open[key].state, rows[row]);
      const auto countdown = static_cast<Countdown>(static_cast<Count>(countdowns[key]) - 1);
      countdowns[key] = countdown;
      if (countdown != Countdown::expired) [[likely]] {
        continue;
      }
      if (longer_than_countdown_ && slices_[key].after_countdown != 0) {
        set_rows_left(key, slices_[key].after_countdown);
      } else {
        close(key, row);
      }
    }
  }

  void fold_run(KeyId key, std::span<const Input> rows, std::size_t row, std::size_t end) {
    while (row < end) {
      const Count left = rows_left(key);
      const auto count = static_cast<Count>(std::min<std::size_t>(left, end - row));
      aggregate_.merge(open_[key].state, fold_rows(aggregate_, rows.subspan(row, count)));
      row += count;
      if (count == left) {
        close(key, row - 1);
      } else {
        set_rows_left(key, left - count);
      }
    }
  }

  [[gnu::always_inline]] void close(KeyId key, std::size_t row) {
    Slice& slice = slices_[key];
    closed_.push_back(std::exchange(open_[key].state, State{}));
    columns_.add(key, slice.end - 1, row);
    slice.length = first_length_ == slide_ ? slide_ : slide_ - slice.length;
    slice.end += slice.length;
    set_rows_left(key, slice.length);
  }

  void flush() {
    if (columns_.size() == 0) return;
    out().send(columns_.take(closed_.data(), slices_.size()));
    closed_.clear();
  }

  [[no_unique_address]] Aggregate aggregate_;
  const Count slide_;
  const Count first_length_;
  const bool longer_than_countdown_ = slide_ > static_cast<Count>(Countdown::longest);
  const bool emits_partial_;
  std::vector<OpenState> open_;
  std::vector<Countdown> countdowns_;
  std::vector<Slice> slices_;
  ResultColumns columns_;
  Buffer<State> closed_;
};

}  // namespace headrace::detail
