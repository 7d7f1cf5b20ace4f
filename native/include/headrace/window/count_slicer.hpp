#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/window/aggregate.hpp"
#include "headrace/window/result_columns.hpp"
#include "headrace/window/windows.hpp"

namespace headrace::detail {

/// Folds each key's rows from one window bound to the next into a single state. A tuple then costs
/// an add and a countdown, and touches only its key's state and one byte, so that thousands of keys
/// fit the first-level cache.
template <class Aggregate>
class CountSlicer {
  using Input = typename Aggregate::Input;
  using State = typename Aggregate::State;
  using Count = std::uint32_t;

 public:
  /// Every row of a call may end a slice, whose state must then have room.
  static constexpr std::size_t kMostRows =
      std::clamp<std::size_t>((std::size_t{1} << 17) / sizeof(State), 1, ResultColumns::kCapacity);

  struct Slice {
    State state{};
    RowIndex last_row = 0;
  };

  static bool can_slice(const Windows& windows) noexcept {
    return windows.slide() <= std::numeric_limits<Count>::max();
  }

  // Each slide has one window start and one end, so slices alternate between two lengths.
  CountSlicer(const Windows& windows, Aggregate aggregate)
      : aggregate_(std::move(aggregate)),
        slide_(static_cast<Count>(windows.slide())),
        head_(static_cast<Count>((windows.length() - 1) % slide_ + 1)) {}

  void add_keys(KeyId limit) {
    const auto counted = std::min(head_, kLongestCountdown);
    open_.resize(limit);
    countdowns_.resize(limit, static_cast<Countdown>(counted));
    if (!is_regular_) courses_.resize(limit, {.length = head_, .after_countdown = head_ - counted});
  }

  /// Takes the rows of `batch` from `first` to before `end`. Returns the slices that they end.
  [[gnu::always_inline]] std::span<Slice> add(const Batch& batch, RowIndex first, RowIndex end) {
    const Input* const rows = batch.tuples_as<Input>().data();
    Slice* const ended = ended_.get();
    if (end - first == 1) return {ended, add_row(batch.key_at(first), rows, first, ended)};
    const bool has_one_key = batch.keys == nullptr || is_run(batch.keys, first, end);
    return {ended, has_one_key ? add_run(batch.key_at(first), rows, first, end, ended)
                               : add_rows(batch.keys, rows, first, end, ended)};
  }

  /// The rows of the slice that is still open, and their state.
  [[nodiscard]] std::pair<Position, const State&> unfinished(KeyId key) const noexcept {
    return {(is_regular_ ? slide_ : courses_[key].length) - rows_left(key), open_[key].state};
  }

 private:
  /// Vector code pays from about this many rows on.
  static constexpr Count kShortestFold = 8;
  static constexpr Count kLongestCountdown = 255;

  /// Not a character type, whose stores could alias everything else.
  enum class Countdown : std::uint8_t { expired = 0 };

  struct OpenState {
    State state{};
  };

  /// Of a key's open slice, unless all slices are alike and fit the countdown.
  struct Course {
    Count length;
    Count after_countdown;  // rows still to come once the countdown has expired
  };

  static bool is_run(const KeyId* keys, RowIndex first, RowIndex end) noexcept {
    return keys[first] == keys[end - 1] && std::equal(keys + first + 1, keys + end, keys + first);
  }

  [[nodiscard]] Count rows_left(KeyId key) const noexcept {
    return static_cast<Count>(countdowns_[key]) + (is_regular_ ? 0 : courses_[key].after_countdown);
  }

  void set_rows_left(KeyId key, Count rows) noexcept {
    const Count counted = std::min(rows, kLongestCountdown);
    countdowns_[key] = static_cast<Countdown>(counted);
    if (!is_regular_) courses_[key].after_countdown = rows - counted;
  }

  /// Winds up an expired countdown. False if the slice goes on.
  [[gnu::noinline]] bool ends_irregular_slice(KeyId key) noexcept {
    Course& course = courses_[key];
    const bool ends = course.after_countdown == 0;
    if (ends && head_ != slide_) course.length = slide_ - course.length;
    set_rows_left(key, ends ? course.length : course.after_countdown);
    return ends;
  }

  /// What the loop over rows reads, so that it stays in registers.
  struct View {
    OpenState* open;
    Countdown* countdowns;
    Countdown regular_length;  // expired if there is none
  };

  [[nodiscard]] View view() noexcept {
    return {open_.data(), countdowns_.data(), static_cast<Countdown>(is_regular_ ? slide_ : 0)};
  }

  [[gnu::always_inline]] Slice* count_down(const View& view, KeyId key, Count rows, RowIndex row,
                                           Slice* ended) {
    const auto left = static_cast<Countdown>(static_cast<Count>(view.countdowns[key]) - rows);
    view.countdowns[key] = left;
    if (left != Countdown::expired) [[likely]] {
      return ended;
    }
    view.countdowns[key] = view.regular_length;
    if (view.regular_length == Countdown::expired && !ends_irregular_slice(key)) [[unlikely]] {
      return ended;
    }
    ended->state = std::exchange(view.open[key].state, State{});
    ended->last_row = row;
    return ended + 1;
  }

  [[gnu::always_inline]] Slice* add_row(KeyId key, const Input* rows, RowIndex row, Slice* ended) {
    aggregate_.add(open_[key].state, rows[row]);
    return count_down(view(), key, 1, row, ended);
  }

  [[gnu::noinline]] Slice* add_rows(const KeyId* keys, const Input* rows, std::size_t row,
                                    std::size_t end, Slice* ended) {
    const View all = view();
#pragma GCC unroll 4
    for (; row < end; ++row) {
      const KeyId key = keys[row];
      aggregate_.add(all.open[key].state, rows[row]);
      ended = count_down(all, key, 1, static_cast<RowIndex>(row), ended);
    }
    return ended;
  }

  [[gnu::noinline]] Slice* add_run(KeyId key, const Input* rows, RowIndex row, RowIndex end,
                                   Slice* ended) {
    const View all = view();
    State& state = all.open[key].state;
    while (row < end) {
      const Count count = std::min(static_cast<Count>(all.countdowns[key]), end - row);
      const std::span run(rows + row, count);
      if (count >= kShortestFold) {
        aggregate_.merge(state, fold_rows(aggregate_, run));
      } else {
        for (const Input& tuple : run) aggregate_.add(state, tuple);
      }
      row += count;
      ended = count_down(all, key, count, row - 1, ended);
    }
    return ended;
  }

  [[no_unique_address]] Aggregate aggregate_;
  const Count slide_;
  const Count head_;  // the rows of a slide up to the end of a window
  const bool is_regular_ = head_ == slide_ && slide_ <= kLongestCountdown;
  std::vector<OpenState> open_;
  std::vector<Countdown> countdowns_;
  std::vector<Course> courses_;
  std::unique_ptr<Slice[]> ended_ = std::make_unique<Slice[]>(kMostRows);
};

}  // namespace headrace::detail
