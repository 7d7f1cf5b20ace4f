#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/platform/futex.hpp"

namespace headrace::detail {

class Link;
class Node;
class ThreadContext;

using LaneIndex = std::uint32_t;

/// Unwinds a node whose graph is being stopped. Not a `std::exception`, so that a user's handler
/// for those lets it pass.
struct Cancelled {};

/// A node's lanes to its successors. A lane to a node of the same thread is a direct call; one to
/// another thread copies the rows into messages. Nothing is held back, so a batch never waits to
/// be filled. Every send throws `Cancelled` once the graph is being stopped.
class Output {
 public:
  void run_on(ThreadContext& thread) noexcept;
  void add_lane(Node& node) { lanes_.push_back({.node = &node, .link = nullptr}); }
  void add_lane(Link& link);

  [[nodiscard]] LaneIndex lanes() const noexcept { return static_cast<LaneIndex>(lanes_.size()); }

  inline void send(const Batch& batch, LaneIndex lane = 0);
  void send_rows(const Batch& batch, std::span<const RowIndex> rows, LaneIndex lane = 0);

  /// How the receivers on other threads get the rows depends on the ownership scheme.
  inline void multicast(const Batch& batch, std::span<const LaneIndex> lanes);

  // These four go to every lane.
  void watermark(Position time, Stamp stamp);
  void start_lap(LapStart lap);
  void barrier();
  void finish();

  /// For a node that works long without sending.
  void throw_if_cancelled() const {
    if (cancelled_->is_set()) [[unlikely]] {
      throw_cancelled();
    }
  }

  /// On a thread that hosts a node: waits for that node's input, and has it process some. False
  /// once that input has ended.
  bool take_feedback();

  // These waits count as idle time.
  void spin_until(Nanos deadline);
  void sleep_until(Nanos deadline);

  /// For a source whose stream is paused. A manager does not judge the graph by such a time.
  void sleep_until(const Event& event);

 private:
  friend class Draft;

  struct Lane {
    Node* node;
    Link* link;
  };

  [[noreturn]] static void throw_cancelled();
  void send_one_row(const Batch& batch, Link& link);
  void send_in_messages(const Batch& batch, Link& link);
  void send_to_several(const Batch& batch, std::span<const LaneIndex> lanes);

  std::vector<Lane> lanes_;
  ThreadContext* thread_ = nullptr;
  const Event* cancelled_ = nullptr;
};

}  // namespace headrace::detail
