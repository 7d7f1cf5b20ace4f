#pragma once

#include <cstddef>
#include <deque>
#include <span>

#include "headrace/graph/node.hpp"
#include "lowest_watermark.hpp"

namespace headrace::detail {

/// Does for a node that several others of its own thread call what an `Inlet` does for channels:
/// it follows the lowest watermark, and passes on only the last of their barriers and their ends.
class Confluence {
 public:
  Confluence(Node& node, std::size_t senders) : node_(node), watermark_(senders) {}

  /// What one more sender calls in place of the node.
  Node& add_port() { return ports_.emplace_back(*this, ports_.size()); }

 private:
  struct Port final : Node {
    Port(Confluence& all, std::size_t index) : all(all), index(index) {}

    void process(const Batch& batch) override { all.node_.process(batch); }
    bool process_rows(const Batch& batch, std::span<const RowIndex> rows) override {
      return all.node_.process_rows(batch, rows);
    }
    void on_watermark(Position time, Stamp stamp) override {
      if (all.watermark_.raise(index, time)) all.node_.on_watermark(all.watermark_.time(), stamp);
    }
    void on_barrier() override {
      if (++all.barriers_ % all.ports_.size() == 0) all.node_.on_barrier();
    }
    void finish() override {
      if (++all.ends_ == all.ports_.size()) all.node_.finish();
    }

    Confluence& all;
    std::size_t index;
  };

  Node& node_;
  std::deque<Port> ports_;
  LowestWatermark watermark_;
  std::size_t barriers_ = 0;
  std::size_t ends_ = 0;
};

}  // namespace headrace::detail
