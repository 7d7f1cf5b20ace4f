#include "trial/looped_input.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace headrace::detail {
namespace {

/// More than one core's share of any cache, and than any generated input of the default size.
constexpr std::size_t kMostBytesToSpan = std::size_t{128} << 20;

std::size_t copies_to_span(const Lap& lap, std::size_t rows_to_span) {
  const bool is_plain =
      lap.type->destroy == nullptr && lap.type->alignment <= alignof(std::max_align_t);
  if (!is_plain) return 1;
  const std::size_t rows = std::min(rows_to_span, kMostBytesToSpan / lap.type->size);
  return lap.rows() == 0 ? 1 : std::max<std::size_t>((rows + (lap.rows() / 2)) / lap.rows(), 1);
}

template <class T>
std::vector<T> repeated(std::span<const T> column, std::size_t times) {
  std::vector<T> all;
  all.reserve(column.size() * times);
  for (; times != 0; --times) all.insert(all.end(), column.begin(), column.end());
  return all;
}

}  // namespace

LoopedInput::LoopedInput(const Lap& lap, const WindowSpec& window, std::size_t rows_to_span)
    : lap_(lap),
      rows_(lap.rows()),
      window_(window),
      windows_(window.windows()),
      copies_(copies_to_span(lap, rows_to_span)) {
  if (window.axis == Axis::rows) rows_by_key_ = lap.rows_by_key();
  if (std::ranges::is_sorted(lap.times)) return;
  latest_so_far_.resize(rows_);
  std::partial_sum(lap.times.begin(), lap.times.end(), latest_so_far_.begin(),
                   [](Position latest, Position time) { return std::max(latest, time); });
}

std::size_t LoopedInput::bytes_of_copies() const noexcept {
  const std::size_t row_bytes =
      tuple_bytes_ + (sends_keys_ ? sizeof(KeyId) : 0) + (sends_times_ ? sizeof(Position) : 0);
  return copies_ > 1 ? copies_ * rows_ * row_bytes : 0;
}

void LoopedInput::make_copies() {
  if (copies_ == 1) return;
  copied_ = {.tuples = repeated(lap_.tuples, copies_),
             .keys = repeated(lap_.keys, sends_keys_ ? copies_ : 0),
             .times = repeated(lap_.times, sends_times_ ? copies_ : 0)};
  choose_copy();
}

void LoopedInput::feed(Output& out, std::size_t block) noexcept {
  if (lap_.is_moved_by_graph) moves_rows_ = &out;
  const bool is_in_place = lap_.is_moved_by_graph || (!lap_.time_offset && !lap_.in_lap);
  // Columns are narrow, and the processor's own prefetcher keeps up with them.
  if (is_in_place && !lap_.sends_columns && block > 1) batch_.ahead = &ahead_;
}

void LoopedInput::choose_copy() {
  const std::size_t first = static_cast<std::size_t>(laps_) % copies_ * rows_;
  rows_at_.tuples = &copied_.tuples[first * tuple_bytes_];
  if (sends_keys_) rows_at_.keys = &copied_.keys[first];
  if (sends_times_) rows_at_.times = &copied_.times[first];
}

std::uint64_t LoopedInput::fill_count_windows(Output& out, std::size_t block) {
  std::vector<std::byte> tuples(block * lap_.type->size);
  std::vector<KeyId> keys(block);
  const KeyId* sent_keys = sends_keys_ ? keys.data() : nullptr;
  std::uint64_t sent = 0;
  std::size_t ready = 0;
  for (KeyId key = 0; key < lap_.key_count; ++key) {
    const std::vector<RowIndex>& rows = rows_by_key_[key];
    if (rows.empty()) continue;
    const Position count = rows_to_fill(key, lap_.key_count, window_);
    std::int64_t lap = -((count + std::ssize(rows) - 1) / std::ssize(rows));
    for (auto index = static_cast<std::size_t>(-lap * std::ssize(rows) - count); lap < 0;
         ++lap, index = 0) {
      while (index < rows.size()) {
        const std::size_t run = std::min(rows.size() - index, block - ready);
        lap_.copy_tuples(&tuples[ready * lap_.type->size], {&rows[index], run}, lap);
        std::fill_n(&keys[ready], run, key);
        index += run;
        ready += run;
        if (ready == block) out.send(view_of(tuples.data(), sent_keys, std::exchange(ready, 0)));
      }
    }
    sent += static_cast<std::uint64_t>(count);
  }
  out.send(view_of(tuples.data(), sent_keys, ready));
  return sent;
}

void LoopedInput::send_singly(Output& out, std::uint64_t count) {
  const std::size_t stride = tuple_bytes_;
  const std::size_t key_stride = sends_keys_ ? 1 : 0;
  while (count != 0) {
    Batch row = next(count);
    if (lap_.graph_sends_singly) {
      out.send(row);
      count -= row.size;
      continue;
    }
    const std::size_t rows = std::exchange(row.size, 1);
    for (std::size_t left = rows; left != 0; --left) {
      out.send(row);
      row.tuples = static_cast<const std::byte*>(row.tuples) + stride;
      row.keys += key_stride;
    }
    count -= rows;
  }
}

void LoopedInput::start_next_lap() {
  row_ = quiet_rows_ = 0;
  shift_ = time_shift_of(++laps_, lap_.time_shift);
  if (copies_ > 1) choose_copy();
  if (moves_rows_ != nullptr) moves_rows_->start_lap({.number = laps_, .time_shift = shift_});
}

void LoopedInput::shift_times(Batch& batch) {
  const std::size_t count = batch.size;
  const Position shift = shift_;
  if (lap_.time_offset && moves_rows_ == nullptr) {
    const std::size_t size = lap_.type->size;
    tuples_.resize(std::max(tuples_.size(), count * size));
    lap_.copy_shifted(tuples_.data(), rows_at_.tuples + (row_ * size), count, shift);
    batch.tuples = tuples_.data();
  } else if (lap_.in_lap && moves_rows_ == nullptr) {
    batch.tuples = lap_.in_lap(batch, {.number = laps_, .time_shift = shift});
  }
  if (window_.axis != Axis::time) return;
  if (sends_times_) {
    times_.resize(std::max(times_.size(), count));
    std::ranges::transform(std::span(rows_at_.times + row_, count), times_.begin(),
                           [shift](Position time) { return time + shift; });
    batch.positions = times_.data();
  }
  // Any batch may end a session, so the usual sample of them will do.
  if (row_ + count > quiet_rows_ && !window_.sessions) look_for_window_end(row_ + count);
  fires_time_windows_ = position() < firing_until_;
}

void LoopedInput::look_for_window_end(std::size_t rows) {
  const Position* const latest = latest_times();
  const auto watermark_at = [&](std::size_t row) {
    return latest[row] + shift_ - window_.lateness;
  };
  if (watermark_at(rows - 1) >= next_window_end_) {
    next_window_end_ = windows_.first_start(0, watermark_at(rows - 1)) + windows_.length();
    firing_until_ = position() - row_ + rows + kFiringSpan;
  }
  // The times are not in the cache, so few of them are looked at.
  quiet_rows_ = rows;
  for (std::size_t step = 1;
       rows + step <= rows_ && watermark_at(rows + step - 1) < next_window_end_; step *= 4) {
    quiet_rows_ = rows + step;
  }
}

double LoopedInput::arrival_after(std::uint64_t position, const LoopedInput& other,
                                  std::uint64_t since) const {
  const auto laps = static_cast<std::int64_t>((position / rows_) - (since / other.rows_));
  const Position within_lap =
      latest_times()[position % rows_] - other.latest_times()[since % other.rows_];
  return (static_cast<double>(laps) * static_cast<double>(lap_.time_shift) +
          static_cast<double>(within_lap)) *
         lap_.nanos_per_tick;
}

std::uint64_t LoopedInput::first_position_at(Position time) const noexcept {
  const std::span latest(latest_times(), rows_);
  const WideInteger beyond_first_lap = std::max<WideInteger>(WideInteger{time} - latest.back(), 0);
  const WideInteger laps = (beyond_first_lap + lap_.time_shift - 1) / lap_.time_shift;
  const auto within_lap = static_cast<Position>(time - (laps * lap_.time_shift));
  return static_cast<std::uint64_t>(
      (laps * rows_) + (std::ranges::lower_bound(latest, within_lap) - latest.begin()));
}

}  // namespace headrace::detail
