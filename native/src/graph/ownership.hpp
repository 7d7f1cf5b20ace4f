#pragma once

// How a message passes to its receivers, under the schemes of Torquati et al. (2017), section 4.1.

#include <cstddef>
#include <utility>

#include "headrace/graph/output.hpp"
#include "link.hpp"
#include "thread_context.hpp"

namespace headrace::detail {

template <class MessageChannel, class Pointer>
[[gnu::noinline]] bool wait_and_push(MessageChannel& channel, Pointer message,
                                     ThreadContext& thread) {
  bool accepted = false;
  thread.waits.blocked.time([&] { accepted = channel.send(std::move(message)); });
  return accepted;
}

/// False if the graph is being stopped.
template <class MessageChannel, class Pointer>
[[gnu::always_inline]] inline bool push(MessageChannel& channel, Pointer message,
                                        ThreadContext& thread) {
  return channel.try_send(message) || wait_and_push(channel, std::move(message), thread);
}

template <class AnyChannel>
[[gnu::noinline]] bool wait_for_slot(AnyChannel& channel, ThreadContext& thread) {
  bool is_open = false;
  thread.waits.blocked.time([&] { is_open = channel.wait_for_room(); });
  return is_open;
}

/// For every kind of channel but the plain one of pointers.
[[gnu::noinline]] inline bool push_otherwise(Link& link, Message* message, ThreadContext& thread) {
  if (!link.slots) return link.send(message, thread);
  SlotChannel& channel = *link.slots;
  if (!channel.can_send() && !wait_for_slot(channel, thread)) return false;
  channel.send_message(message);
  return true;
}

[[gnu::always_inline]] inline bool push_wrapped(Link& link, Message* message,
                                                ThreadContext& thread) {
  return link.pointers ? push(*link.pointers, message, thread)
                       : push_otherwise(link, message, thread);
}

template <class LinkAt>
[[gnu::always_inline]] inline void hand_over_wrapped(const Contents& contents,
                                                     std::size_t receivers, LinkAt link_at,
                                                     ThreadContext& thread) {
  Allocator& allocator = link_at(0).allocator;
  Message* message = Message::wrap(contents, receivers, allocator);
  for (std::size_t index = 0; index < receivers; ++index) {
    if (push_wrapped(link_at(index), message, thread)) [[likely]] {
      continue;
    }
    for (; index < receivers; ++index) message->release(allocator);
    throw Cancelled{};
  }
}

[[gnu::always_inline]] inline bool push_shared(Link& link, SharedMessage message,
                                               ThreadContext& thread) {
  if (!link.shared) [[unlikely]] {
    return link.send(std::move(message), thread);
  }
  return link.shared->try_send(message) || wait_and_push(*link.shared, std::move(message), thread);
}

template <class LinkAt>
[[gnu::always_inline]] inline void hand_over_shared(const Contents& contents, std::size_t receivers,
                                                    LinkAt link_at, ThreadContext& thread) {
  SharedMessage message = share(contents, link_at(0).allocator);
  for (std::size_t index = 0; index + 1 < receivers; ++index) {
    if (!push_shared(link_at(index), message, thread)) throw Cancelled{};
  }
  // The last receiver gets the sender's own pointer, which saves two atomic updates.
  if (!push_shared(link_at(receivers - 1), std::move(message), thread)) throw Cancelled{};
}

/// Makes one message and sends it over each of `link_at(0)` to `link_at(receivers - 1)`.
template <class LinkAt>
[[gnu::always_inline]] inline void hand_over(const Contents& contents, std::size_t receivers,
                                             LinkAt link_at, ThreadContext& thread) {
  thread.sent_messages += contents.kind != MessageKind::barrier ? 1 : 0;
  if (thread.ownership == Ownership::shared_ptr) {
    hand_over_shared(contents, receivers, link_at, thread);
  } else {
    hand_over_wrapped(contents, receivers, link_at, thread);
  }
}

[[gnu::always_inline]] inline void hand_over(const Contents& contents, Link& link,
                                             ThreadContext& thread) {
  hand_over(contents, 1, [&link](std::size_t /*index*/) -> Link& { return link; }, thread);
}

}  // namespace headrace::detail
