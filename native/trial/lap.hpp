#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/pattern/query.hpp"

namespace headrace::detail {

/// The key of a row that a workload's filter is meant to drop.
inline constexpr KeyId kFilteredOut = ~KeyId{0};

/// The numbers of each key's rows in a lap.
using RowsByKey = std::vector<std::vector<RowIndex>>;

/// The borrowed rows that a source sends over and over. Each lap adds `time_shift` to their times.
struct Lap {
  template <class Tuple>
  void set_tuples(std::span<const Tuple> all) {
    static_assert(std::is_trivially_copyable_v<Tuple>);
    static_assert(alignof(Tuple) <= alignof(std::max_align_t));
    type = &kTupleType<Tuple>;
    tuples = std::as_bytes(all);
    copy_shifted_ = copy_and_shift<Tuple>;
  }

  /// Also sets `time_shift`, to the span of the times plus their mean gap.
  void set_times(std::span<const Position> all);

  [[nodiscard]] std::size_t rows() const noexcept { return tuples.size() / type->size; }
  [[nodiscard]] KeyId key_of(std::size_t row) const noexcept {
    return keys.empty() ? 0 : keys[row];
  }

  /// Each key's are in order.
  [[nodiscard]] RowsByKey rows_by_key() const;

  /// Copies some rows' tuples as they are in lap number `lap`, which may be negative.
  void copy_tuples(std::byte* to, std::span<const RowIndex> chosen, std::int64_t lap) const;

  /// Copies `count` of such tuples, and adds `shift` to the time in each.
  void copy_shifted(std::byte* to, const std::byte* from, std::size_t count, Position shift) const {
    copy_shifted_(to, from, count, time_offset.value_or(0), shift);
  }

  /// How many tuples can be sent in laps well before their times could pass 64 bits.
  [[nodiscard]] double tuples_within_range() const noexcept;

  /// Throws `std::invalid_argument` if the columns do not agree.
  void check() const;

  const TupleType* type = nullptr;
  std::span<const std::byte> tuples;

  /// The key under which each row should reach the windows. Empty if all have key 0.
  std::span<const KeyId> keys;
  KeyId key_count = 1;

  /// Event times; empty if neither the windows nor the pace follow them.
  std::span<const Position> times;
  Position time_shift = 0;
  double nanos_per_tick = 1;

  /// Whether keys and times go to the engine as columns. If not, they serve only the reference, and
  /// the query finds its own in the tuples.
  bool sends_columns = false;

  /// At `batch=1`, whether the graph itself sends each tuple on its own, so that the source may
  /// hand it all that are due in one call.
  bool graph_sends_singly = false;

  /// Where in a tuple its int64 time is, if it holds one.
  std::optional<std::size_t> time_offset;

  /// For tuples of any type, in place of that: gives copies of `rows` as they are in `lap`. They
  /// last until the next call.
  std::function<const void*(const Batch& rows, LapStart lap)> in_lap;

  /// Whether the graph is told of each lap, and moves the rows into it itself. It needs no copies.
  bool is_moved_by_graph = false;

 private:
  template <class Tuple>
  static void copy_and_shift(std::byte* to, const std::byte* from, std::size_t count,
                             std::size_t offset, Position shift) {
    if constexpr (sizeof(Tuple) >= sizeof(Position)) {
      // A lap is larger than the caches, and the hardware's prefetcher stops at each page's end.
      constexpr std::size_t kPrefetchedBytes = 4096;
      for (; count != 0; --count, from += sizeof(Tuple), to += sizeof(Tuple)) {
        __builtin_prefetch(from + kPrefetchedBytes, 0, 2);
        Position time = 0;
        std::memcpy(&time, from + offset, sizeof time);
        time += shift;
        std::memcpy(to, from, sizeof(Tuple));
        std::memcpy(to + offset, &time, sizeof time);
      }
    }
  }

  void (*copy_shifted_)(std::byte*, const std::byte*, std::size_t, std::size_t, Position) = nullptr;
};

/// `lap * shift`; throws `std::overflow_error` before times could pass 64 bits.
Position time_shift_of(std::int64_t lap, Position shift);

/// Count windows are filled with this many rows of a key before the first lap: those that would
/// have come last in earlier laps. No window is complete yet, and the keys are at all stages of a
/// slide, as they would be after a long run.
Position rows_to_fill(KeyId key, KeyId key_count, const WindowSpec& window);

/// A lap's rows, dealt to several sources.
class SplitLap {
 public:
  /// By key, key `k` comes from source `k % sources`; otherwise rows are dealt in turn. The rows
  /// that are late for `window` in the whole lap are just those that are late in the parts.
  SplitLap(const Lap& whole, std::size_t sources, bool by_key, const WindowSpec& window);
  SplitLap(const SplitLap&) = delete;
  SplitLap& operator=(const SplitLap&) = delete;

  [[nodiscard]] const std::vector<Lap>& parts() const noexcept { return parts_; }

 private:
  struct Storage {
    std::shared_ptr<const void> tuples;
    std::vector<KeyId> keys;
    std::vector<Position> times;
  };

  std::vector<Storage> storage_;
  std::vector<Lap> parts_;
};

}  // namespace headrace::detail
