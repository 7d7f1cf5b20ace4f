#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <limits>
#include <span>

#include "headrace/graph/node.hpp"

namespace headrace::detail {

/// Does for a node that several others of its own thread call what an `Inlet` does for channels:
/// it follows the lowest watermark, and passes on only the last of their barriers and their ends.
class Confluence {
 public:
  explicit Confluence(Node& node) : node_(node) {}

  /// What one more sender calls in place of the node.
  Node& add_port() { return ports_.emplace_back(*this); }

 private:
  struct Port final : Node {
    explicit Port(Confluence& all) : all(all) {}

    void process(const Batch& batch) override { all.node_.process(batch); }
    bool process_rows(const Batch& batch, std::span<const RowIndex> rows) override {
      return all.node_.process_rows(batch, rows);
    }
    void on_watermark(Position time, Stamp stamp) override {
      watermark = std::max(watermark, time);
      all.advance_watermark(stamp);
    }
    void on_barrier() override {
      if (++all.barriers_ % all.ports_.size() == 0) all.node_.on_barrier();
    }
    void finish() override {
      if (++all.ends_ == all.ports_.size()) all.node_.finish();
    }

    Confluence& all;
    Position watermark = std::numeric_limits<Position>::min();
  };

  void advance_watermark(Stamp stamp) {
    const Position lowest = std::ranges::min_element(ports_, {}, &Port::watermark)->watermark;
    if (lowest <= watermark_) return;
    watermark_ = lowest;
    node_.on_watermark(lowest, stamp);
  }

  Node& node_;
  std::deque<Port> ports_;
  Position watermark_ = std::numeric_limits<Position>::min();
  std::size_t barriers_ = 0;
  std::size_t ends_ = 0;
};

}  // namespace headrace::detail
