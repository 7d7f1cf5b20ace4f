#pragma once

#include <cstddef>
#include <functional>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"
#include "headrace/table/flat_table.hpp"
#include "headrace/window/windows.hpp"

namespace headrace::detail {

/// A key's state in one slice. As a row, its position is the slice's last instant.
template <class Key, class State>
struct SlicePart {
  Key key;
  State state;
};

/// The states of each key in each slice of time between two window bounds, until the watermark has
/// passed that slice.
template <class Key, class State>
class OpenSlices {
 public:
  using States = FlatTable<Key, State>;

  struct Slice {
    Position start = 0;
    Position end = 0;
    States* states = nullptr;
  };

  explicit OpenSlices(const Windows& windows)
      : grid_(windows.of_any_key().slide()),
        origin_(windows.of_any_key().origin_of(0)),
        end_offset_(grid_.remainder(windows.length())) {}

  /// Valid until the next call.
  const Slice& at(Position time) {
    if (time < latest_.start || time >= latest_.end) find_slice(time);
    return latest_;
  }

  /// Calls `take(last instant, key, state)` for each state of the slices that end by `watermark`,
  /// in the order of the slices.
  template <class Take>
  void close(Position watermark, Take take) {
    while (!ends_.empty() && ends_.top() <= watermark) {
      auto slice = slices_by_end_.extract(ends_.top());
      ends_.pop();
      latest_ = {};
      States& states = slice.mapped();
      const bool is_worth_keeping = !states.is_oversized();
      states.drain([&, last = slice.key() - 1](Key&& key, State&& state) {
        take(last, std::move(key), std::move(state));
      });
      if (is_worth_keeping && spares_.size() < kMostSpares) spares_.push_back(std::move(slice));
    }
  }

  /// The same, but sends them as `SlicePart`s.
  void send_closed(Position watermark, Stamp stamp, Output& out) {
    const auto flush = [&] {
      Batch batch{.positions = lasts_.data(), .stamp = stamp};
      batch.set_tuples(parts_.data(), parts_.size());
      out.send(batch);
      parts_.clear();
      lasts_.clear();
    };
    close(watermark, [&](Position last, Key&& key, State&& state) {
      parts_.push_back(SlicePart<Key, State>{std::move(key), std::move(state)});
      lasts_.push_back(last);
      if (lasts_.size() == kPartsAtOnce) flush();
    });
    flush();
  }

 private:
  static constexpr std::size_t kMostSpares = 4;
  static constexpr std::size_t kPartsAtOnce = 1024;

  // A shuffled table keeps millions of slices open, and a tree would miss the cache at each level.
  using SlicesByEnd = std::unordered_map<Position, States>;

  [[gnu::noinline]] void find_slice(Position time) {
    const Position offset = grid_.remainder(time - origin_);
    const bool before_end = offset < end_offset_;
    latest_.start = time - offset + (before_end ? 0 : end_offset_);
    latest_.end = time - offset + (before_end ? end_offset_ : grid_.value());
    auto slice = slices_by_end_.find(latest_.end);
    if (slice == slices_by_end_.end()) slice = open_slice(latest_.end);
    latest_.states = &slice->second;
  }

  typename SlicesByEnd::iterator open_slice(Position end) {
    ends_.push(end);
    if (spares_.empty()) return slices_by_end_.try_emplace(end).first;
    auto spare = std::move(spares_.back());
    spares_.pop_back();
    spare.key() = end;
    return slices_by_end_.insert(std::move(spare)).position;
  }

  const Divisor grid_;
  const Position origin_;
  const Position end_offset_;
  SlicesByEnd slices_by_end_;
  std::priority_queue<Position, std::vector<Position>, std::greater<>> ends_;
  std::vector<typename SlicesByEnd::node_type> spares_;
  Slice latest_;  // that of the last row, which is most likely that of the next
  Buffer<SlicePart<Key, State>> parts_;
  Buffer<Position> lasts_;
};

}  // namespace headrace::detail
