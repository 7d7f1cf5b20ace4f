#pragma once

#include <cstddef>
#include <vector>

#include "headrace/graph/node.hpp"
#include "ysb/events.hpp"

namespace headrace::detail {

/// Holds events back until they fill a batch, as the micro-batching of the WindFlow paper does.
class BatchFiller final : public Node {
 public:
  explicit BatchFiller(std::size_t size) : size_(size) {}

  void process(const Batch& batch) override {
    for (std::size_t row = 0; const AdEvent& event : batch.tuples_as<AdEvent>()) {
      events_.emplace_back(event).time += time_shift_;
      stamps_.push_back(batch.stamp_at(row++));
      if (events_.size() == size_) send();
    }
  }

  /// A batch may hold events of two laps, so they are moved here.
  void on_lap(LapStart lap) override { time_shift_ = lap.time_shift; }

  void on_barrier() override {
    send();
    Node::on_barrier();
  }

 private:
  void send() {
    Batch batch{.stamps = stamps_.data()};
    batch.set_tuples(events_.data(), events_.size());
    out().send(batch);
    events_.clear();
    stamps_.clear();
  }

  const std::size_t size_;
  Position time_shift_ = 0;
  std::vector<AdEvent> events_;
  std::vector<Stamp> stamps_;
};

}  // namespace headrace::detail
