#pragma once

// The channel of a receiver with many senders. Any sender adds to its one list, so there are no
// inputs to scan. Room belongs to the sender and not to a pair, so memory in flight grows with the
// number of threads, and a slow receiver still wakes a sender only once for many messages.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "headrace/channel/doorbell.hpp"
#include "headrace/channel/ring_memory.hpp"
#include "shared_message.hpp"

namespace headrace::detail {

class Outbox;

/// A message under either kind of ownership, or with neither, the end of its sender's stream.
struct Letter {
  [[nodiscard]] const Message* message() const noexcept {
    return wrapped ? wrapped.get() : shared.get();
  }

  OwnedMessage wrapped{};
  SharedMessage shared{};
  std::uint32_t sender = 0;  ///< its number among those of the receiver
};

struct alignas(kCacheLine) Envelope {
  Outbox* outbox;
  Envelope* next = nullptr;
  std::size_t weight = 0;
  Letter letter{};
};

/// Any thread adds to it, and one takes all at once, which leaves no room for the ABA problem.
class EnvelopeStack {
 public:
  void push(Envelope& envelope) noexcept {
    envelope.next = top_.load(std::memory_order_relaxed);
    // Pairs with the exchange in take_all(): the taker sees the envelope as we left it.
    while (!top_.compare_exchange_weak(envelope.next, &envelope, std::memory_order_release,
                                       std::memory_order_relaxed)) {
    }
  }

  [[nodiscard]] bool is_empty() const noexcept {
    return top_.load(std::memory_order_relaxed) == nullptr;
  }

  /// The latest first.
  Envelope* take_all() noexcept {
    return is_empty() ? nullptr : top_.exchange(nullptr, std::memory_order_acquire);
  }

 private:
  std::atomic<Envelope*> top_{nullptr};
};

/// A thread's room in all the mailboxes that it sends to. It frees what was never delivered.
class Outbox {
 public:
  /// Has room for `messages` of `batch` rows, or for more that are smaller.
  Outbox(std::size_t messages, std::size_t batch, std::unique_ptr<Doorbell> room_bell,
         const Event& cancelled);
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;
  ~Outbox();

  // These three are for the sender.
  bool has_room() noexcept;
  /// False if the graph is being stopped.
  bool wait_for_room();
  /// Needs room.
  Envelope& enclose(Letter letter) noexcept;

  /// For a receiver, which gives the envelope and its room back.
  Letter open(Envelope& envelope) noexcept;

  void wake() noexcept;

 private:
  const std::unique_ptr<Doorbell> room_bell_;
  const Event& cancelled_;

  // Room is counted in rows.
  const std::size_t room_;
  const std::size_t least_weight_;
  const std::size_t step_;  // the sender is woken each time that this much has come back
  RingBytes envelopes_;

  alignas(kFalseSharingRange) EnvelopeStack opened_;
  std::atomic<std::size_t> returned_{0};

  // The sender's alone.
  alignas(kFalseSharingRange) std::size_t sent_ = 0;
  std::size_t known_returned_ = 0;
  std::size_t envelopes_made_ = 0;
  Envelope* spare_ = nullptr;
};

/// Keeps the order of each sender's letters.
class Mailbox {
 public:
  explicit Mailbox(Doorbell& item_bell) : item_bell_(item_bell) {}

  void post(Envelope& envelope, Doorbell::Tally& tally) noexcept {
    posted_.push(envelope);
    item_bell_.ring(tally);
  }

  [[nodiscard]] bool is_empty() const noexcept { return posted_.is_empty(); }

  /// For the receiver: a list of all that has come, the earliest first.
  Envelope* take_all() noexcept;

  void wake() noexcept;

 private:
  Doorbell& item_bell_;
  alignas(kFalseSharingRange) EnvelopeStack posted_;
};

}  // namespace headrace::detail
