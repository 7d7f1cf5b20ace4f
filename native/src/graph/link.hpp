#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "headrace/channel/channel.hpp"
#include "headrace/channel/flagged_ring.hpp"
#include "headrace/graph/node.hpp"
#include "headrace/graph/run_options.hpp"
#include "mailbox.hpp"
#include "queue_ring.hpp"
#include "shared_message.hpp"
#include "slot_channel.hpp"
#include "word_channel.hpp"

namespace headrace::detail {

/// The way from one thread to another, and the allocator of its messages: a ring of the kind that
/// the options ask for, or a part in the receiver's mailbox.
class Link {
 public:
  /// What the receiver has taken. Only it writes here.
  struct alignas(kFalseSharingRange) Traffic {
    std::atomic<std::uint64_t> messages{0};
    std::atomic<std::uint64_t> rows{0};
    std::atomic<std::uint64_t> bytes{0};

    void add(std::uint64_t more_messages, std::uint64_t more_rows,
             std::uint64_t more_bytes) noexcept {
      constexpr auto kRelaxed = std::memory_order_relaxed;
      messages.store(messages.load(kRelaxed) + more_messages, kRelaxed);
      rows.store(rows.load(kRelaxed) + more_rows, kRelaxed);
      bytes.store(bytes.load(kRelaxed) + more_bytes, kRelaxed);
    }
  };

  /// `sends_words` is the sender's, as in `Plan`.
  Link(const RunOptions& options, bool sends_words, Allocator& allocator, Doorbell& item_bell,
       std::unique_ptr<Doorbell> senders_bell);

  /// For the sender that `mailbox` knows by the number `sender`.
  Link(Allocator& allocator, Outbox& outbox, Mailbox& mailbox, std::uint32_t sender)
      : allocator(allocator), mailbox(&mailbox), outbox_(&outbox), sender_(sender) {}

  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// Frees what was never delivered.
  ~Link();

  /// For the sender, after its last message. Throws `Cancelled`.
  void end(ThreadContext& thread);

  /// Ends the waits of both sides, in a graph that is being stopped.
  void close() noexcept;

  // For a mailbox, and the kinds around a `Queue`. False if the graph is being stopped.
  bool send(Message* message, ThreadContext& thread);
  bool send(SharedMessage message, ThreadContext& thread);

  Allocator& allocator;
  const std::unique_ptr<Doorbell> room_bell;

  // One of these seven is set. The first three are `channel.queue=native`.
  std::unique_ptr<Channel<Message*>> pointers;
  std::unique_ptr<Channel<SharedMessage, FlaggedRing<SharedMessage>>> shared;
  std::unique_ptr<SlotChannel> slots;
  std::unique_ptr<Channel<Message*, QueueRing<Message*>>> queued_pointers;
  std::unique_ptr<Channel<SharedMessage, QueueRing<SharedMessage>>> queued_shared;
  std::unique_ptr<WordChannel> words;
  Mailbox* const mailbox = nullptr;

  /// With `words`: the node that is given its rows.
  NodePtr word_sender;

  Traffic traffic;

 private:
  bool can_post(ThreadContext& thread);
  void post(Letter letter) noexcept;

  // With `mailbox`.
  Outbox* const outbox_ = nullptr;
  const std::uint32_t sender_ = 0;
  Doorbell::Tally tally_ = 0;
  bool has_ended_ = false;
};

}  // namespace headrace::detail
