#include "inlet.hpp"

#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/channel/gathering.hpp"
#include "link.hpp"
#include "lowest_watermark.hpp"
#include "thread_context.hpp"

namespace headrace::detail {
namespace {

/// Staying with a channel for a while spreads the cost of looking at the empty ones.
constexpr std::size_t kMostMessagesPerTurn = 128;

constexpr std::size_t kPrefetchDistance = 14;

/// Of the message after a large one. The processor's own prefetcher takes over from there.
constexpr std::size_t kHeadStart = 32 * kCacheLine;

void prefetch(const void* start, std::size_t bytes) noexcept {
  for (std::size_t offset = 0; offset < bytes; offset += kCacheLine) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
  }
}

OwnedMessage own(Message* message, Allocator& allocator) { return {message, {&allocator}}; }
SharedMessage own(SharedMessage message, Allocator& /*allocator*/) { return message; }

/// Follows the lowest watermark of the senders, and passes on only the last of their barriers.
class MergingInlet : public Inlet {
 protected:
  MergingInlet(std::size_t senders, Doorbell& bell, Node& node, ThreadContext& thread)
      : bell_(bell), node_(node), thread_(thread), watermark_(senders), open_(senders) {}

  [[nodiscard]] bool is_open() const noexcept { return open_ != 0; }

  void deliver(const Message& message, std::size_t sender) {
    if (message.kind() == MessageKind::rows) [[likely]] {
      node_.process(message.rows());
    } else {
      deliver_signal(message, sender);
    }
  }

  void note_end(std::size_t sender) {
    if (--open_ == 0) return;
    advance_watermark(sender, std::numeric_limits<Position>::max(), {});
    pass_barrier_if_complete();
  }

  /// Returns how long it took.
  Nanos wait_until(const auto& ready) {
    bell_.note_ringers_slack(thread_.upstream.has_slack());
    return thread_.waits.idle.time([&] { bell_.wait(Condition(ready)); });
  }

  Doorbell& bell_;
  Node& node_;
  ThreadContext& thread_;

 private:
  [[gnu::noinline]] void deliver_signal(const Message& message, std::size_t sender) {
    if (message.kind() == MessageKind::watermark) {
      const Position time = message.rows().tuples_as<Position>().front();
      advance_watermark(sender, time, message.rows().stamp);
    } else if (message.kind() == MessageKind::lap) {
      node_.on_lap(message.rows().tuples_as<LapStart>().front());
    } else {
      ++barriers_;
      pass_barrier_if_complete();
    }
  }

  void pass_barrier_if_complete() {
    if (barriers_ < open_) return;
    barriers_ = 0;
    thread_.reach_barrier();
    node_.on_barrier();
    if (thread_.feedback == nullptr) thread_.park_if_due();
  }

  void advance_watermark(std::size_t sender, Position time, Stamp stamp) {
    if (watermark_.raise(sender, time)) node_.on_watermark(watermark_.time(), stamp);
  }

  LowestWatermark watermark_;
  std::size_t open_;
  std::size_t barriers_ = 0;
};

class MailboxInlet final : public MergingInlet {
 public:
  MailboxInlet(std::span<Link* const> links, Doorbell& bell, Node& node, ThreadContext& thread)
      : MergingInlet(links.size(), bell, node, thread),
        links_(links),
        mailbox_(*links.front()->mailbox) {}

  bool serve_some() override {
    const Event& cancelled = thread_.cancelled;
    if (mailbox_.is_empty()) wait_until([&] { return !mailbox_.is_empty() || cancelled.is_set(); });
    for (Envelope* next = mailbox_.take_all(); next != nullptr && !cancelled.is_set();) {
      Envelope& envelope = *std::exchange(next, next->next);
      const Letter letter = envelope.outbox->open(envelope);
      const Message* message = letter.message();
      if (message == nullptr) {
        note_end(letter.sender);
        continue;
      }
      if (const Message* coming = next != nullptr ? next->letter.message() : nullptr) {
        prefetch(coming, message->bytes() > kHeadStart ? kHeadStart : 2 * kCacheLine);
      }
      if (thread_.is_watched) {
        links_[letter.sender]->traffic.add(1, message->size(), message->bytes());
      }
      deliver(*message, letter.sender);
    }
    if (cancelled.is_set()) throw Cancelled{};
    return is_open();
  }

 private:
  std::span<Link* const> links_;
  Mailbox& mailbox_;
};

template <class AnyChannel>
class ChannelInlet final : public MergingInlet {
 public:
  ChannelInlet(std::span<Link* const> links, std::unique_ptr<AnyChannel> Link::* channel,
               Doorbell& bell, Node& node, ThreadContext& thread)
      : MergingInlet(links.size(), bell, node, thread),
        gathering_(links.empty() ? 0 : (links.front()->*channel)->capacity()) {
    for (Link* link : links) inputs_.push_back({(link->*channel).get(), link, inputs_.size()});
  }

  bool serve_some() override {
    while (!inputs_.empty()) {
      if (has_own_core_) let_messages_gather();
      bool progressed = false;
      for (auto input = inputs_.begin(); input != inputs_.end();) {
        if (!input->channel->needs_receiver()) {
          ++input;
          continue;
        }
        // Read first: only a channel that is empty after its close has ended.
        const bool closed = input->channel->is_closed();
        if (thread_.cancelled.is_set()) throw Cancelled{};
        progressed = true;
        if (serve(*input, *input->channel) || !closed) {
          ++input;
        } else {
          note_end(input->sender);
          input = inputs_.erase(input);
          if (inputs_.empty()) return false;
        }
      }
      if (progressed) return true;
      wait_for_input();
    }
    return false;
  }

 private:
  static constexpr bool kHasSlots =
      std::is_same_v<AnyChannel, SlotChannel> || std::is_same_v<AnyChannel, WordChannel>;

  struct Input {
    AnyChannel* channel;
    Link* link;
    std::size_t sender;
  };

  template <class Pointer, class AnyRing>
  [[gnu::noinline]] bool serve(Input& input, Channel<Pointer, AnyRing>& channel) {
    Allocator& allocator = input.link->allocator;
    const Event& cancelled = thread_.cancelled;
    std::size_t served = 0;
    std::size_t rows = 0;
    std::size_t bytes = 0;
    std::size_t ahead = 0;  // messages at the front that have been prefetched
    for (; served < kMostMessagesPerTurn; ++served) {
      Pointer received{};
      if (!channel.try_receive(received)) break;
      const auto message = own(std::move(received), allocator);
      // A short turn would wait for each of its messages if only the farthest were fetched.
      for (ahead -= ahead != 0 ? 1 : 0; ahead < kPrefetchDistance; ++ahead) {
        const Pointer* coming = channel.peek(ahead);
        if (coming == nullptr) break;
        prefetch(std::to_address(*coming), 2 * kCacheLine);
      }
      const std::size_t size = message->bytes();
      if (ahead != 0 && size > kHeadStart) {
        prefetch(std::to_address(*channel.peek(0)), kHeadStart);
      }
      if (cancelled.is_set()) throw Cancelled{};
      rows += message->size();
      bytes += size;
      deliver(*message, input.sender);
    }
    return account(input, served, rows, bytes);
  }

  [[gnu::noinline]] bool serve(Input& input, SlotChannel& channel) {
    const std::size_t found = serve_known_rows(input, channel);
    most_found_ = std::max(most_found_, found);
    return account(input, found, found, found * sizeof(Slot));
  }

  /// A queue shows only one run at a look, so a turn goes on while the runs are full.
  [[gnu::noinline]] bool serve(Input& input, WordChannel& channel) {
    std::size_t found = 0;
    for (bool has_more = true; has_more && found < channel.capacity();) {
      const std::size_t run = serve_known_rows(input, channel);
      has_more = run == WordChannel::kLongestRun;
      found += run;
    }
    most_found_ = std::max(most_found_, found);
    return account(input, found, found, found * sizeof(Queue::Item));
  }

  /// Returns how many slots that freed.
  [[gnu::always_inline]] std::size_t serve_known_rows(Input& input, auto& channel) {
    const std::size_t found = channel.needs_receiver() ? channel.known_items() : 0;
    const std::size_t first = channel.received();
    while (channel.received() - first < found) {
      if (thread_.cancelled.is_set()) throw Cancelled{};
      channel.receive_some([this](const Batch& rows) { node_.process(rows); },
                           [&](const OwnedMessage& message) { deliver(*message, input.sender); });
    }
    return channel.received() - first;
  }

  bool account(Input& input, std::size_t messages, std::size_t rows, std::size_t bytes) {
    if (messages == 0) return false;
    gathering_.note_items(messages);
    input.link->traffic.add(messages, rows, bytes);
    return true;
  }

  void wait_for_input() {
    gathering_.note_wait(wait_until([this] {
      return std::ranges::any_of(inputs_,
                                 [](Input& input) { return input.channel->needs_receiver(); });
    }));
  }

  void let_messages_gather() {
    if constexpr (kHasSlots) gathering_.fit_to(std::exchange(most_found_, 0));
    if (!gathering_.is_worthwhile() || !bell_.is_polling()) return;
    if constexpr (!kHasSlots) {
      const std::size_t few =
          std::min(kMostMessagesPerTurn, inputs_.front().channel->capacity() / 4);
      const auto has_few = [few](Input& input) { return input.channel->holds_at_most(few); };
      if (!std::ranges::all_of(inputs_, has_few)) return;
    }
    thread_.waits.idle.time([this] { gathering_.pause(); });
  }

  std::vector<Input> inputs_;   // those still open
  std::size_t most_found_ = 0;  // in one channel's slots, in the last turn
  Gathering gathering_;
  const bool has_own_core_ = !thread_.oversubscribed;
};

}  // namespace

std::unique_ptr<Inlet> Inlet::make(Node& node, std::span<Link* const> inputs, Doorbell& bell,
                                   ThreadContext& thread) {
  const auto over = [&]<class AnyChannel>(std::unique_ptr<AnyChannel> Link::* channel) {
    return std::make_unique<ChannelInlet<AnyChannel>>(inputs, channel, bell, node, thread);
  };
  if (inputs.empty()) return over(&Link::pointers);
  const Link& any = *inputs.front();
  if (any.mailbox != nullptr) return std::make_unique<MailboxInlet>(inputs, bell, node, thread);
  if (any.shared) return over(&Link::shared);
  if (any.slots) return over(&Link::slots);
  if (any.queued_pointers) return over(&Link::queued_pointers);
  if (any.queued_shared) return over(&Link::queued_shared);
  if (any.words) return over(&Link::words);
  return over(&Link::pointers);
}

}  // namespace headrace::detail
