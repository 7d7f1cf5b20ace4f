#include "headrace/graph/output.hpp"

#include <algorithm>

#include "headrace/channel/channel.hpp"
#include "headrace/graph/message.hpp"
#include "headrace/graph/node.hpp"
#include "thread_context.hpp"

namespace headrace::detail {
namespace {

/// How long a sleep on some other event may delay a cancellation.
constexpr Nanos kCancellationCheck = 20 * kMillisecond;

/// Calls `send(first, count)` for runs of at most `most` of `size` rows.
template <class Send>
void in_pieces(std::size_t size, std::size_t most, Send send) {
  for (std::size_t first = 0; first < size; first += most)
    send(first, std::min(most, size - first));
}

}  // namespace

inline void Output::push(MessageChannel& channel, Message* message) {
  if (channel.try_send(message)) [[likely]] {
    return;
  }
  bool accepted = false;
  ThreadContext::timed(thread_->blocked, [&] { accepted = channel.send(message); });
  if (accepted) return;
  message->release(thread_->allocator);
  throw Cancelled{};
}

void Output::send(const Batch& batch, LaneIndex lane) {
  const Lane to = lanes_[lane];
  if (batch.size == 0) return;
  if (to.node != nullptr) {
    throw_if_cancelled();
    to.node->process(batch);
  } else if (batch.size <= thread_->batch) {
    push(*to.channel, Message::copy_of(batch, thread_->allocator));
  } else {
    in_pieces(batch.size, thread_->batch, [&](std::size_t first, std::size_t count) {
      push(*to.channel, Message::copy_of(batch.slice(first, count), thread_->allocator));
    });
  }
}

void Output::send_rows(const Batch& batch, std::span<const RowIndex> rows, LaneIndex lane) {
  if (rows.empty()) return;
  const Lane to = lanes_[lane];
  Allocator& allocator = thread_->allocator;
  if (to.node != nullptr) {
    const OwnedMessage chosen(Message::copy_of(batch, rows, allocator), {&allocator});
    send(chosen->rows(), lane);
    return;
  }
  in_pieces(rows.size(), thread_->batch, [&](std::size_t first, std::size_t count) {
    push(*to.channel, Message::copy_of(batch, rows.subspan(first, count), allocator));
  });
}

void Output::multicast(const Batch& batch, std::span<const LaneIndex> lanes) {
  if (lanes.size() == 1 || thread_->ownership == Ownership::copy ||
      std::ranges::any_of(lanes, [this](LaneIndex lane) { return lanes_[lane].node != nullptr; })) {
    for (const LaneIndex lane : lanes) send(batch, lane);
    return;
  }
  if (lanes.empty()) return;
  in_pieces(batch.size, thread_->batch, [&](std::size_t first, std::size_t count) {
    Message* message = Message::copy_of(batch.slice(first, count), thread_->allocator);
    message->share_among(lanes.size());
    std::size_t pushed = 0;
    try {
      while (pushed < lanes.size()) push(*lanes_[lanes[pushed++]].channel, message);
    } catch (const Cancelled&) {
      for (; pushed < lanes.size(); ++pushed) message->release(thread_->allocator);
      throw;
    }
  });
}

void Output::watermark(Position time, Stamp stamp) {
  for (const Lane& lane : lanes_) {
    if (lane.node != nullptr) {
      lane.node->on_watermark(time, stamp);
    } else {
      push(*lane.channel,
           Message::signal(Message::Kind::watermark, time, stamp, thread_->allocator));
    }
  }
}

void Output::barrier() {
  thread_->publish_times();
  for (const Lane& lane : lanes_) {
    if (lane.node != nullptr) {
      lane.node->on_barrier();
    } else {
      push(*lane.channel, Message::signal(Message::Kind::barrier, 0, {}, thread_->allocator));
    }
  }
}

void Output::finish() {
  for (const Lane& lane : lanes_) {
    throw_if_cancelled();
    if (lane.node != nullptr) {
      lane.node->finish();
    } else {
      lane.channel->close();
    }
  }
}

void Output::throw_if_cancelled() const {
  if (thread_->cancelled.is_set()) [[unlikely]] {
    throw Cancelled{};
  }
}

void Output::spin_until(Nanos deadline) {
  ThreadContext::timed(thread_->idle, [&] {
    while (now() < deadline) throw_if_cancelled();
  });
}

void Output::sleep_until(Nanos deadline) {
  ThreadContext::timed(thread_->idle, [&] {
    if (thread_->cancelled.wait_until(deadline)) throw Cancelled{};
  });
}

void Output::sleep_until(const Event& event) {
  ThreadContext::timed(thread_->idle, [&] {
    while (!event.wait_until(now() + kCancellationCheck)) throw_if_cancelled();
  });
}

}  // namespace headrace::detail
