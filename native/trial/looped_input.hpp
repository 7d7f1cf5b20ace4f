#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/graph/read_ahead.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/window/values.hpp"
#include "trial/lap.hpp"

namespace headrace::detail {

/// One source's endless stream: a lap, over and over.
class alignas(kFalseSharingRange) LoopedInput {
 public:
  /// A share of the input would fit in a cache where the whole does not, and flatter more sources.
  /// So `lap` is stored as often as it takes to be as large as `rows_to_span`.
  LoopedInput(const Lap& lap, const WindowSpec& window, std::size_t rows_to_span);

  [[nodiscard]] std::size_t bytes_of_copies() const noexcept;

  /// For the source's own thread, so that they lie in its memory node, and before it sends.
  void make_copies();

  /// For a source that sends all that `next` gives to `out`, up to `block` rows at once. Without
  /// this, `next` gives each tuple as it is in its lap.
  void feed(Output& out, std::size_t block) noexcept;

  /// Sends the rows that fill count windows before the first lap, and returns how many.
  std::uint64_t fill_count_windows(Output& out, std::size_t block);

  /// Once nothing more is to be filled. Empty under time windows.
  RowsByKey release_rows_by_key() noexcept { return std::move(rows_by_key_); }

  /// From 1 to `most` tuples, valid until the next call.
  const Batch& next(std::size_t most) {
    if (row_ == rows_) [[unlikely]] {
      start_next_lap();
    }
    const std::size_t count = std::min(most, rows_ - row_);
    batch_.tuples = rows_at_.tuples + (row_ * tuple_bytes_);
    batch_.size = static_cast<std::uint32_t>(count);
    if (sends_keys_) batch_.keys = rows_at_.keys + row_;
    if (batch_.ahead != nullptr) ahead_.start_block(batch_.tuples, count * tuple_bytes_);
    if (!is_timeless_) shift_times(batch_);
    row_ += count;
    return batch_;
  }

  [[nodiscard]] bool is_timeless() const noexcept { return is_timeless_; }

  [[nodiscard]] bool graph_sends_singly() const noexcept { return lap_.graph_sends_singly; }

  /// Sends the next `count` tuples one by one. Needs `is_timeless()`.
  void send_singly(Output& out, std::uint64_t count);

  /// Whether the latest batch may fire time windows. Such batches are few and yield all the
  /// results, so each gets a stamp.
  [[nodiscard]] bool fires_time_windows() const noexcept { return fires_time_windows_; }

  /// How many tuples `next` has given.
  [[nodiscard]] std::uint64_t position() const noexcept {
    return static_cast<std::uint64_t>(laps_) * rows_ + row_;
  }

  /// Lets other threads see the position.
  void publish_position() noexcept { published_.store(position(), std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t published_position() const noexcept { return published_; }

  /// When the tuple at `position` arrived in the input's own time, in nanoseconds after `since`.
  /// That is the latest time so far, as rows may be out of order.
  [[nodiscard]] double arrival(std::uint64_t position, std::uint64_t since) const {
    return arrival_after(position, *this, since);
  }

  /// The same after a tuple of another part of the same input.
  [[nodiscard]] double arrival_after(std::uint64_t position, const LoopedInput& other,
                                     std::uint64_t since) const;

  /// The latest event time up to and with the tuple at `position`.
  [[nodiscard]] WideInteger latest_time_at(std::uint64_t position) const noexcept {
    return latest_times()[position % rows_] + (WideInteger{position / rows_} * lap_.time_shift);
  }

  /// The first position at which that is `time` or later.
  [[nodiscard]] std::uint64_t first_position_at(Position time) const noexcept;

  [[nodiscard]] bool has_time_windows() const noexcept { return window_.axis == Axis::time; }

 private:
  /// The tuple that fires a window may come a few after its end, if a filter drops the first ones.
  static constexpr std::uint64_t kFiringSpan = 32;

  Batch view_of(const std::byte* tuples, const KeyId* keys, std::size_t count) const noexcept {
    return {.type = lap_.type,
            .tuples = tuples,
            .keys = keys,
            .size = static_cast<std::uint32_t>(count),
            .key_limit = key_limit_};
  }

  struct Columns {
    const std::byte* tuples;
    const KeyId* keys;
    const Position* times;
  };

  [[nodiscard]] const Position* latest_times() const noexcept {
    return latest_so_far_.empty() ? lap_.times.data() : latest_so_far_.data();
  }

  void start_next_lap();
  void choose_copy();
  void shift_times(Batch& batch);

  /// For a batch that ends with so many rows of the lap.
  void look_for_window_end(std::size_t rows);

  const Lap lap_;
  const std::size_t rows_;
  const std::size_t tuple_bytes_ = lap_.type->size;
  const bool is_timeless_ = lap_.times.empty() && !lap_.in_lap;
  const bool sends_keys_ = lap_.sends_columns && !lap_.keys.empty();
  const KeyId key_limit_ = lap_.sends_columns ? lap_.key_count : 1;
  const WindowSpec window_;
  const Windows windows_;
  const bool sends_times_ = lap_.sends_columns && window_.axis == Axis::time;
  const std::size_t copies_;
  Columns rows_at_{lap_.tuples.data(), lap_.keys.data(), lap_.times.data()};  // of this lap
  Batch batch_ = view_of(nullptr, nullptr, 0);
  std::atomic<std::uint64_t> published_{0};
  std::size_t row_ = 0;
  std::int64_t laps_ = 0;
  Position shift_ = 0;
  Position next_window_end_ = kBeforeAll;
  std::uint64_t firing_until_ = 0;
  bool fires_time_windows_ = false;
  std::vector<Position> latest_so_far_;  // for each row; empty if the times are in order
  RowsByKey rows_by_key_;                // under count windows
  std::vector<Position> times_;
  std::vector<std::byte> tuples_;
  Output* moves_rows_ = nullptr;  // if the graph does that itself
  ReadAhead ahead_;

  struct {
    std::vector<std::byte> tuples;
    std::vector<KeyId> keys;
    std::vector<Position> times;
  } copied_;
  std::size_t quiet_rows_ = 0;  // so many of this lap end no more windows
};

}  // namespace headrace::detail
