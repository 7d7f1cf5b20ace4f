#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// Splits batches among lanes, by a list of row numbers for each.
class Scatter {
 public:
  Scatter(std::size_t lanes, std::size_t batch)
      :  // The odd cache line keeps the lists' ends from all falling into one cache set.
        stride_(batch + kCacheLine / sizeof(RowIndex)),
        rows_(std::make_unique_for_overwrite<RowIndex[]>(lanes * stride_)),
        lists_(lanes) {
    for (LaneIndex lane = 0; lane < lanes; ++lane) {
      lists_[lane] = {.next = first_of(lane), .end = first_of(lane) + batch};
    }
  }

  static constexpr LaneIndex kNowhere = ~LaneIndex{0};

  /// Few of such a batch's rows share a lane, and a look at every lane would cost more than them.
  [[nodiscard]] bool is_sparse(const Batch& batch) const noexcept {
    return batch.size <= 1 + lists_.size() / 4;
  }

  /// `lane_of(row)` is called once for each row in turn, before that row is read from `batch`.
  template <class LaneOf>
  void send(const Batch& batch, Output& out, LaneOf lane_of) {
    if (batch.size == 1) {
      if (const LaneIndex lane = lane_of(0); lane != kNowhere) out.send(batch, lane);
    } else if (is_sparse(batch)) {
      for (RowIndex row = 0; row < batch.size; ++row) {
        if (const LaneIndex lane = lane_of(row); lane != kNowhere)
          out.send_rows(batch, {&row, 1}, lane);
      }
    } else {
      send_in_lists(batch, out, lane_of);
    }
  }

 private:
  struct List {
    RowIndex* next;
    RowIndex* end;
  };

  [[nodiscard]] RowIndex* first_of(LaneIndex lane) const { return &rows_[lane * stride_]; }

  template <class LaneOf>
  [[gnu::noinline]] void send_in_lists(const Batch& batch, Output& out, LaneOf lane_of) {
    List* const lists = lists_.data();
    for (RowIndex row = 0, size = batch.size; row < size; ++row) {
      const LaneIndex lane = lane_of(row);
      if (lane == kNowhere) continue;
      List& list = lists[lane];
      *list.next++ = row;
      if (list.next == list.end) [[unlikely]] {
        send_list(batch, out, lane);
      }
    }
    for (LaneIndex lane = 0; lane < lists_.size(); ++lane) send_list(batch, out, lane);
  }

  void send_list(const Batch& batch, Output& out, LaneIndex lane) {
    out.send_rows(batch, {first_of(lane), std::exchange(lists_[lane].next, first_of(lane))}, lane);
  }

  std::size_t stride_;
  std::unique_ptr<RowIndex[]> rows_;
  std::vector<List> lists_;
};

}  // namespace headrace::detail
