#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "headrace/channel/channel.hpp"
#include "headrace/graph/message.hpp"
#include "headrace/graph/node.hpp"
#include "thread_context.hpp"

namespace headrace::detail {

/// Merges a thread's input channels into calls of its first node.
class Inlet {
 public:
  struct Input {
    MessageChannel* channel;
    Allocator* allocator;  ///< the sender's
    Position watermark = std::numeric_limits<Position>::min();
  };

  Inlet(std::vector<Input> inputs, Doorbell& bell, Node& node, ThreadContext& thread);

  /// Returns when every channel has ended.
  void feed();

 private:
  bool serve(Input& input);
  void deliver(const Message& message, Input& input);
  void advance_watermark(Stamp stamp);
  void pass_barrier_if_complete();
  void wait_for_input();

  std::vector<Input> inputs_;  // those still open
  Doorbell& bell_;
  Node& node_;
  ThreadContext& thread_;
  Position watermark_ = std::numeric_limits<Position>::min();
  std::size_t barriers_ = 0;
};

}  // namespace headrace::detail
