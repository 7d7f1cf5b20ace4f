#pragma once

#include <memory>
#include <span>

#include "headrace/graph/batch.hpp"
#include "headrace/graph/output.hpp"

namespace headrace::detail {

/// A sequential step of a graph. It is made, called and destroyed on one thread. By default it
/// passes everything on.
class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  /// Called in place of all the others on a node without inputs: sends the whole stream.
  virtual void generate() {}

  /// `batch` has at least one row.
  virtual void process(const Batch& batch) { out_.send(batch); }

  /// A node that can read some `rows` of a batch where they lie does so, and returns true. The
  /// others are given a copy of those rows.
  virtual bool process_rows(const Batch& /*batch*/, std::span<const RowIndex> /*rows*/) {
    return false;
  }

  /// No row with an earlier time will follow. `stamp` is that of the tuple that proved it.
  virtual void on_watermark(Position time, Stamp stamp) { out_.watermark(time, stamp); }

  /// The rows that follow belong to this lap. It goes no further than the map that moves them.
  virtual void on_lap(LapStart lap) { out_.start_lap(lap); }

  /// Everything that the sources sent before their barriers has passed this node. They send no
  /// more until the barrier has reached the last node.
  virtual void on_barrier() { out_.barrier(); }

  /// The input has ended. Not called if the graph is cancelled.
  virtual void finish() { out_.finish(); }

  /// Binds the node to its thread, and returns the output that its successors attach to.
  virtual Output& run_on(ThreadContext& thread) {
    out_.run_on(thread);
    return out_;
  }

 protected:
  Output& out() noexcept { return out_; }

 private:
  Output out_;
};

inline void Output::send(const Batch& batch, LaneIndex lane) {
  const Lane& to = lanes_[lane];
  if (to.node == nullptr) {
    batch.size == 1 ? send_one_row(batch, *to.link) : send_in_messages(batch, *to.link);
  } else if (batch.size != 0) {
    throw_if_cancelled();
    to.node->process(batch);
  }
}

inline void Output::multicast(const Batch& batch, std::span<const LaneIndex> lanes) {
  lanes.size() == 1 ? send(batch, lanes.front()) : send_to_several(batch, lanes);
}

using NodePtr = std::unique_ptr<Node>;

/// One node that passes the output of `first` straight to `second`. Either may be null.
NodePtr combine(NodePtr first, NodePtr second);

}  // namespace headrace::detail
