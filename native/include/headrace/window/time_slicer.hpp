#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "headrace/graph/stage_nodes.hpp"
#include "headrace/window/event_time.hpp"
#include "headrace/window/open_slices.hpp"

namespace headrace::detail {

/// In place of a function of a tuple: the row's time or key id is a column of its batch.
struct FromColumn {};

/// How a slicer comes by a row's tuple, time and key. `Map` makes the tuple from a `Row`.
template <class In, class Map = std::identity, class TimeOf = FromColumn, class KeyOf = FromColumn>
struct RowReader {
  using Row = In;
  static constexpr bool kReadsTimes = !std::same_as<TimeOf, FromColumn>;

  [[gnu::always_inline]] Position time(const auto& tuple, const Position* column, RowIndex row) {
    if constexpr (kReadsTimes) {
      return static_cast<Position>(call(time_of, tuple));
    } else {
      return column[row];
    }
  }

  [[gnu::always_inline]] decltype(auto) key(const auto& tuple, const KeyId* column, RowIndex row) {
    if constexpr (std::same_as<KeyOf, FromColumn>) {
      return KeyId{column != nullptr ? column[row] : 0};
    } else {
      return call(key_of, tuple);
    }
  }

  Map map{};
  TimeOf time_of{};
  KeyOf key_of{};
};

/// Folds rows that come in any order into one state per key and slice of time. Once the watermark
/// has passed a slice, its states go on as `SlicePart`s, and so in order.
///
/// One loop does all that `Reader` does, and no tuple, time or key is stored on the way. If that
/// includes reading the times, this is its source's event clock too.
template <class Aggregate, class Key = KeyId, class Reader = RowReader<typename Aggregate::Input>>
class TimeSlicer final : public Node {
  using Slices = OpenSlices<Key, typename Aggregate::State>;
  static constexpr bool kIsClock = Reader::kReadsTimes;

 public:
  TimeSlicer(const Windows& windows, Aggregate aggregate, Reader reader = {}, ClockTask clock = {})
      : aggregate_(std::move(aggregate)),
        reader_(std::move(reader)),
        slices_(windows),
        time_(std::move(clock)) {}

  void process(const Batch& batch) override {
    if (all_rows_.size() < batch.size) {
      all_rows_.resize(batch.size);
      std::iota(all_rows_.begin(), all_rows_.end(), 0);
    }
    process_rows(batch, {all_rows_.data(), batch.size});
  }

  bool process_rows(const Batch& batch, std::span<const RowIndex> rows) override {
    const auto* const inputs = batch.tuples_as<typename Reader::Row>().data();
    const Position* const times = batch.positions;
    const KeyId* const ids = batch.keys;
    HeavyLoop loop(batch, rows.size());
    Stretch open = stretch_;  // in registers, where no store can change it
    for (const RowIndex row : rows) {
      loop.fetch();
      const auto& tuple = call(reader_.map, inputs[row]);
      const Position time = reader_.time(tuple, times, row);
      if (kIsClock && time >= open.latest && time < open.end) [[likely]] {
        open.latest = time;
      } else if (!is_within(kIsClock ? stretch_ : open, time, open.latest)) [[unlikely]] {
        const bool is_timely = enter(time, open.latest, batch, row);
        open = stretch_;
        if (!is_timely) continue;
      }
      const Key& key = reader_.key(tuple, ids, row);
      auto& slot = open.states.find(key);
      auto* state = &slot.value;
      if (!slot.key) [[unlikely]] {
        state = &states_->insert(key, slot);
        stretch_.states = open.states = states_->view();
      }
      aggregate_.add(*state, tuple);
    }
    if constexpr (kIsClock) time_.reach(stretch_.latest = open.latest);
    return true;
  }

  void on_watermark(Position time, Stamp stamp) override {
    if constexpr (kIsClock) {
      time_.reach(time);
      stretch_ = {};
      if (time_.has_advanced()) pass(time_.take_watermark(), stamp);
    } else {
      pass(time, stamp);
    }
  }

  void on_lap(LapStart lap) override { start_lap_of(reader_.map, lap); }

  void on_barrier() override {
    if constexpr (kIsClock) {
      on_watermark(kBeforeAll, {});
      time_.report_late_rows();
    }
    Node::on_barrier();
  }

  void finish() override {
    if constexpr (kIsClock) time_.report_late_rows();
    slices_.send_closed(std::numeric_limits<Position>::max(), {}, out());
    Node::finish();
  }

 private:
  /// The times at which a row ends no window, and falls into the slice of `states`.
  struct Stretch {
    Position start = kBeforeAll;
    Position end = kBeforeAll;
    Position latest = kBeforeAll;  // of a clock: at least `start`
    typename Slices::States::View states{};
  };

  /// Also false for a row that is late.
  [[nodiscard]] bool is_within(const Stretch& stretch, Position time,
                               Position latest) const noexcept {
    if (time < stretch.start || time >= stretch.end) return false;
    Position delay = 0;
    return !kIsClock ||
           (!__builtin_sub_overflow(latest, time, &delay) && delay <= time_.lateness());
  }

  /// For a row outside the stretch. False if it is late.
  [[gnu::noinline]] bool enter(Position time, Position latest, const Batch& batch, RowIndex row) {
    stretch_ = {};
    if constexpr (kIsClock) {
      time_.reach(latest);
      if (!time_.admit(time)) return false;
      if (time_.has_ended_a_window()) pass(time_.take_watermark(), batch.stamp_at(row));
    }
    const auto& slice = slices_.at(time);
    states_ = slice.states;
    stretch_ = {.start = slice.start,
                .end = slice.end,
                .latest = time_.latest(),
                .states = states_->view()};
    if constexpr (kIsClock) {
      stretch_.start = std::max(slice.start, time_.watermark());
      stretch_.end = std::min(slice.end, time_.quiet_until());
    }
    return true;
  }

  [[gnu::noinline]] void pass(Position watermark, Stamp stamp) {
    stretch_ = {};
    slices_.send_closed(watermark, stamp, out());
    out().watermark(watermark, stamp);
  }

  [[no_unique_address]] Aggregate aggregate_;
  Reader reader_;
  Slices slices_;
  EventTime time_;
  Stretch stretch_;
  typename Slices::States* states_ = nullptr;
  std::vector<RowIndex> all_rows_;
};

}  // namespace headrace::detail
