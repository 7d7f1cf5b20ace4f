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

[[gnu::noinline]] inline bool wait_for_slot(SlotChannel& channel, ThreadContext& thread) {
  bool is_open = false;
  thread.waits.blocked.time([&] { is_open = channel.wait_for_room(); });
  return is_open;
}

[[gnu::noinline]] inline bool push_between_rows(SlotChannel& channel, Message* message,
                                                ThreadContext& thread) {
  if (!channel.can_send() && !wait_for_slot(channel, thread)) return false;
  channel.send_message(message);
  return true;
}

template <class LinkAt>
[[gnu::always_inline]] inline void hand_over_wrapped(const Contents& contents,
                                                     std::size_t receivers, LinkAt link_at,
                                                     ThreadContext& thread) {
  Allocator& allocator = link_at(0).allocator;
  Message* message = Message::wrap(contents, receivers, allocator);
  for (std::size_t index = 0; index < receivers; ++index) {
    Link& link = link_at(index);
    if (link.pointers ? push(*link.pointers, message, thread)
                      : push_between_rows(*link.slots, message, thread)) [[likely]] {
      continue;
    }
    for (; index < receivers; ++index) message->release(allocator);
    throw Cancelled{};
  }
}

template <class LinkAt>
[[gnu::always_inline]] inline void hand_over_shared(const Contents& contents, std::size_t receivers,
                                                    LinkAt link_at, ThreadContext& thread) {
  SharedMessage message = share(contents, link_at(0).allocator);
  for (std::size_t index = 0; index + 1 < receivers; ++index) {
    if (!push(*link_at(index).shared, message, thread)) throw Cancelled{};
  }
  // The last receiver gets the sender's own pointer, which saves two atomic updates.
  if (!push(*link_at(receivers - 1).shared, std::move(message), thread)) throw Cancelled{};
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
