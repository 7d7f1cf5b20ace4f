#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <limits>
#include <utility>
#include <vector>

#include "headrace/builder/results.hpp"
#include "headrace/window/open_slices.hpp"

namespace headrace::detail {

/// Makes `Result`s from the parts of closed slices, by merging each window's slices anew. Where a
/// window has few, that costs less than giving the keys ids, timers and stacks.
template <class Aggregate, class Key>
class SliceWindows final : public Node {
  using State = typename Aggregate::State;
  using Part = SlicePart<Key, State>;

 public:
  SliceWindows(const Windows& windows, Aggregate aggregate)
      : aggregate_(std::move(aggregate)), windows_(windows) {}

  void process(const Batch& batch) override {
    const Position* last = batch.positions;
    for (const Part& part : batch.tuples_as<Part>()) {
      if (slices_.empty() || slices_.back().last != *last) {
        slices_.push_back({*last, std::move(spare_)});
      }
      slices_.back().parts.push_back(part);
      ++last;
    }
  }

  void on_watermark(Position time, Stamp stamp) override {
    close_windows(time, stamp);
    Node::on_watermark(time, stamp);
  }

  void finish() override {
    close_windows(std::numeric_limits<Position>::max(), {});
    Node::finish();
  }

 private:
  static constexpr std::size_t kResultsAtOnce = 256;

  struct Slice {
    Position last;
    Buffer<Part> parts;
  };

  void close_windows(Position watermark, Stamp stamp) {
    while (!slices_.empty()) {
      const Position start = std::max(next_start_, windows_.first_start(0, slices_.front().last));
      if (start + windows_.length() > watermark) return;
      send_window(start, start + windows_.length(), stamp);
      next_start_ = start + windows_.slide();
      for (; !slices_.empty() && slices_.front().last < next_start_; slices_.pop_front()) {
        spare_ = std::move(slices_.front().parts);
        spare_.clear();
      }
    }
  }

  void send_window(Position start, Position end, Stamp stamp) {
    for (const Slice& slice : slices_) {
      if (slice.last >= end) break;
      if (slice.last < start) continue;
      for (const Part& part : slice.parts.view()) aggregate_.merge(merged_[part.key], part.state);
    }
    const bool is_oversized = merged_.is_oversized();
    times_.assign(std::min(merged_.size(), kResultsAtOnce), end - 1);
    merged_.drain([&](Key&& key, State&& state) {
      results_.push_back(Result<Key, State>{std::move(key), start, end, std::move(state)});
      if (results_.size() == kResultsAtOnce) flush(stamp);
    });
    flush(stamp);
    if (is_oversized) merged_ = {};
  }

  [[gnu::noinline]] void flush(Stamp stamp) {
    Batch batch{.positions = times_.data(), .stamp = stamp};
    batch.set_tuples(results_.data(), results_.size());
    out().send(batch);
    results_.clear();
  }

  [[no_unique_address]] Aggregate aggregate_;
  const Windows windows_;
  std::deque<Slice> slices_;
  Buffer<Part> spare_;
  Position next_start_ = kBeforeAll;
  FlatTable<Key, State> merged_;
  Buffer<Result<Key, State>> results_;
  std::vector<Position> times_;
};

}  // namespace headrace::detail
