#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "headrace/channel/channel.hpp"
#include "headrace/channel/flagged_ring.hpp"
#include "headrace/graph/run_options.hpp"
#include "shared_message.hpp"
#include "slot_channel.hpp"

namespace headrace::detail {

/// A channel between two threads, of the kind that the ownership scheme and the allocator need,
/// and the allocator of its messages.
class Link {
 public:
  using PointerChannel = Channel<Message*>;
  using SharedChannel = Channel<SharedMessage, FlaggedRing<SharedMessage>>;

  /// What the receiver has taken. Only it writes here.
  struct alignas(kFalseSharingRange) Traffic {
    std::atomic<std::uint64_t> messages{0};
    std::atomic<std::uint64_t> rows{0};

    void add(std::uint64_t more_messages, std::uint64_t more_rows) noexcept {
      constexpr auto kRelaxed = std::memory_order_relaxed;
      messages.store(messages.load(kRelaxed) + more_messages, kRelaxed);
      rows.store(rows.load(kRelaxed) + more_rows, kRelaxed);
    }
  };

  Link(const RunOptions& options, Allocator& allocator, Doorbell& item_bell,
       std::unique_ptr<Doorbell> senders_bell)
      : allocator(allocator), room_bell(std::move(senders_bell)) {
    if (options.ownership_scheme() == Ownership::shared_ptr) {
      shared = std::make_unique<SharedChannel>(options.capacity, item_bell, *room_bell);
    } else if (options.allocator_part().has("in_channel") && options.batch == 1) {
      slots = std::make_unique<SlotChannel>(options.capacity, item_bell, *room_bell, allocator);
    } else {
      pointers = std::make_unique<PointerChannel>(options.capacity, item_bell, *room_bell);
    }
  }

  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// Frees what was never delivered. The other channels do that themselves.
  ~Link() {
    for (Message* message = nullptr; pointers && pointers->try_receive(message);) {
      message->release(allocator);
    }
  }

  void close() noexcept {
    if (pointers) pointers->close();
    if (shared) shared->close();
    if (slots) slots->close();
  }

  Allocator& allocator;
  const std::unique_ptr<Doorbell> room_bell;

  // One of these three is set.
  std::unique_ptr<PointerChannel> pointers;
  std::unique_ptr<SharedChannel> shared;
  std::unique_ptr<SlotChannel> slots;

  Traffic traffic;
};

}  // namespace headrace::detail
