#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "headrace/channel/channel.hpp"
#include "headrace/channel/flagged_ring.hpp"
#include "headrace/graph/run_options.hpp"
#include "shared_message.hpp"

namespace headrace::detail {

/// A channel between two threads, of the kind that the ownership scheme needs, and the allocator
/// of its messages.
class Link {
 public:
  using PointerChannel = Channel<Message*>;
  using SharedChannel = Channel<SharedMessage, FlaggedRing<SharedMessage>>;

  Link(const RunOptions& options, Allocator& allocator, Doorbell& item_bell,
       std::unique_ptr<Doorbell> room_bell)
      : allocator(allocator), room_bell_(std::move(room_bell)) {
    if (options.ownership_scheme() == Ownership::shared_ptr) {
      shared.emplace(options.capacity, item_bell, *room_bell_);
    } else {
      pointers.emplace(options.capacity, item_bell, *room_bell_);
    }
  }

  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// Frees what was never delivered. Shared pointers do that themselves.
  ~Link() {
    for (Message* message = nullptr; pointers && pointers->try_receive(message);) {
      message->release(allocator);
    }
  }

  void close() noexcept { pointers ? pointers->close() : shared->close(); }

  Allocator& allocator;
  std::optional<PointerChannel> pointers;
  std::optional<SharedChannel> shared;

 private:
  std::unique_ptr<Doorbell> room_bell_;
};

}  // namespace headrace::detail
