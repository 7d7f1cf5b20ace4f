#include "inlet.hpp"

#include <algorithm>
#include <utility>

namespace headrace::detail {
namespace {

/// Staying with a channel for a while spreads the cost of looking at the empty ones.
constexpr std::size_t kMostMessagesPerTurn = 32;

constexpr std::size_t kPrefetchDistance = 6;

}  // namespace

Inlet::Inlet(std::vector<Input> inputs, Doorbell& bell, Node& node, ThreadContext& thread)
    : inputs_(std::move(inputs)), bell_(bell), node_(node), thread_(thread) {}

void Inlet::feed() {
  while (!inputs_.empty()) {
    bool progressed = false;
    for (auto input = inputs_.begin(); input != inputs_.end();) {
      // Read first: only a channel that is empty after its close has ended.
      const bool closed = input->channel->is_closed();
      if (thread_.cancelled.is_set()) throw Cancelled{};
      const bool served = serve(*input);
      progressed = progressed || served || closed;
      if (served || !closed) {
        ++input;
      } else {
        input = inputs_.erase(input);
        if (inputs_.empty()) return;
        advance_watermark({});
        pass_barrier_if_complete();
      }
    }
    if (!progressed) wait_for_input();
  }
}

bool Inlet::serve(Input& input) {
  std::size_t served = 0;
  Message* received = nullptr;
  while (served < kMostMessagesPerTurn && input.channel->try_receive(received)) {
    const OwnedMessage message(received, {input.allocator});
    if (Message* const* coming = input.channel->peek(kPrefetchDistance))
      __builtin_prefetch(*coming);
    if (thread_.cancelled.is_set()) throw Cancelled{};
    deliver(*message, input);
    ++served;
  }
  return served != 0;
}

inline void Inlet::deliver(const Message& message, Input& input) {
  if (message.kind() == Message::Kind::rows) [[likely]] {
    node_.process(message.rows());
  } else if (message.kind() == Message::Kind::watermark) {
    const bool was_lowest = input.watermark == watermark_;
    input.watermark = message.watermark();
    if (was_lowest) advance_watermark(message.stamp());
  } else {
    ++barriers_;
    pass_barrier_if_complete();
  }
}

void Inlet::pass_barrier_if_complete() {
  if (barriers_ < inputs_.size()) return;
  barriers_ = 0;
  thread_.publish_times();
  node_.on_barrier();
}

void Inlet::advance_watermark(Stamp stamp) {
  const Position lowest = std::ranges::min_element(inputs_, {}, &Input::watermark)->watermark;
  if (lowest <= watermark_) return;
  watermark_ = lowest;
  node_.on_watermark(lowest, stamp);
}

void Inlet::wait_for_input() {
  const auto ready = [this] {
    return std::ranges::any_of(inputs_,
                               [](Input& input) { return input.channel->needs_receiver(); });
  };
  ThreadContext::timed(thread_.idle, [&] { bell_.wait(Condition(ready)); });
}

}  // namespace headrace::detail
