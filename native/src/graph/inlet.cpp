#include "inlet.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "link.hpp"
#include "thread_context.hpp"

namespace headrace::detail {
namespace {

/// Staying with a channel for a while spreads the cost of looking at the empty ones.
constexpr std::size_t kMostMessagesPerTurn = 128;

constexpr std::size_t kPrefetchDistance = 14;

// A receiver on its sender's heels takes every cache line away while it is being written, and
// both crawl. So in dense traffic, which is a run of messages with no long wait, it lets a few
// gather. Sparse traffic is never held up.
constexpr std::size_t kShortestDenseRun = 64;
constexpr Nanos kLongWait = 600;
constexpr Nanos kLongestGathering = 8 * kMicrosecond;
constexpr Nanos kGatheringPerSlot = 10;

OwnedMessage own(Message* message, Allocator& allocator) { return {message, {&allocator}}; }
SharedMessage own(SharedMessage message, Allocator& /*allocator*/) { return message; }

template <class Pointer, class MessageChannel>
class ChannelInlet final : public Inlet {
 public:
  ChannelInlet(std::span<Link* const> links, std::optional<MessageChannel> Link::* channel,
               Doorbell& bell, Node& node, ThreadContext& thread)
      : bell_(bell), node_(node), thread_(thread) {
    for (Link* link : links) inputs_.push_back({&*(link->*channel), link});
  }

  bool serve_some() override {
    while (!inputs_.empty()) {
      if (dense_run_ >= kShortestDenseRun && has_own_core_) let_messages_gather();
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
          if (inputs_.empty()) return false;
          advance_watermark({});
          pass_barrier_if_complete();
        }
      }
      if (progressed) return true;
      wait_for_input();
    }
    return false;
  }

 private:
  struct Input {
    MessageChannel* channel;
    Link* link;
    Position watermark = std::numeric_limits<Position>::min();
  };

  [[gnu::noinline]] bool serve(Input& input) {
    MessageChannel& channel = *input.channel;
    Allocator& allocator = input.link->allocator;
    const Event& cancelled = thread_.cancelled;
    std::size_t served = 0;
    std::size_t rows = 0;
    for (; served < kMostMessagesPerTurn; ++served) {
      Pointer received{};
      if (!channel.try_receive(received)) break;
      const auto message = own(std::move(received), allocator);
      if (const Pointer* coming = channel.peek(kPrefetchDistance)) {
        const auto* start = reinterpret_cast<const char*>(std::to_address(*coming));
        __builtin_prefetch(start);
        __builtin_prefetch(start + kCacheLine);
      }
      if (cancelled.is_set()) throw Cancelled{};
      rows += message->size();
      deliver(*message, input);
    }
    if (served == 0) return false;
    dense_run_ += served;
    input.link->traffic.add(served, rows);
    return true;
  }

  void deliver(const Message& message, Input& input) {
    if (message.kind() == MessageKind::rows) [[likely]] {
      node_.process(message.rows());
    } else {
      deliver_signal(message, input);
    }
  }

  [[gnu::noinline]] void deliver_signal(const Message& message, Input& input) {
    if (message.kind() == MessageKind::watermark) {
      const bool was_lowest = input.watermark == watermark_;
      input.watermark = message.rows().tuples_as<Position>().front();
      if (was_lowest) advance_watermark(message.stamp());
    } else {
      ++barriers_;
      pass_barrier_if_complete();
    }
  }

  void pass_barrier_if_complete() {
    if (barriers_ < inputs_.size()) return;
    barriers_ = 0;
    thread_.publish_totals();
    node_.on_barrier();
  }

  void advance_watermark(Stamp stamp) {
    const Position lowest = std::ranges::min_element(inputs_, {}, &Input::watermark)->watermark;
    if (lowest <= watermark_) return;
    watermark_ = lowest;
    node_.on_watermark(lowest, stamp);
  }

  void wait_for_input() {
    bell_.note_ringers_slack(thread_.upstream.has_slack());
    const auto ready = [this] {
      return std::ranges::any_of(inputs_,
                                 [](Input& input) { return input.channel->needs_receiver(); });
    };
    if (thread_.waits.idle.time([&] { bell_.wait(Condition(ready)); }) > kLongWait) {
      dense_run_ = 0;
    }
  }

  void let_messages_gather() {
    const std::size_t capacity = inputs_.front().channel->capacity();
    const std::size_t few = std::min(kMostMessagesPerTurn, capacity / 4);
    const auto has_few = [few](Input& input) { return input.channel->holds_at_most(few); };
    if (few < 2 || !std::ranges::all_of(inputs_, has_few) || !bell_.is_polling()) return;
    thread_.waits.idle.time([capacity] {
      const Nanos end =
          now() + std::min(kLongestGathering, kGatheringPerSlot * static_cast<Nanos>(capacity));
      while (now() < end) cpu_relax();
    });
  }

  std::vector<Input> inputs_;  // those still open
  Doorbell& bell_;
  Node& node_;
  ThreadContext& thread_;
  Position watermark_ = std::numeric_limits<Position>::min();
  std::size_t barriers_ = 0;
  std::size_t dense_run_ = 0;
  const bool has_own_core_ = !thread_.oversubscribed;
};

}  // namespace

std::unique_ptr<Inlet> Inlet::make(Node& node, std::span<Link* const> inputs, Doorbell& bell,
                                   ThreadContext& thread) {
  if (thread.ownership == Ownership::shared_ptr) {
    return std::make_unique<ChannelInlet<SharedMessage, Link::SharedChannel>>(inputs, &Link::shared,
                                                                              bell, node, thread);
  }
  return std::make_unique<ChannelInlet<Message*, Link::PointerChannel>>(inputs, &Link::pointers,
                                                                        bell, node, thread);
}

}  // namespace headrace::detail
