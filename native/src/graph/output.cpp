#include "headrace/graph/output.hpp"

#include <algorithm>

#include "headrace/graph/node.hpp"
#include "ownership.hpp"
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

void send_signal(MessageKind kind, Position time, Stamp stamp, Link& link, ThreadContext& thread) {
  const Batch no_rows{.type = &kTupleType<std::byte>, .stamp = stamp};
  hand_over({.batch = no_rows, .kind = kind, .watermark = time}, link, thread);
}

[[gnu::noinline]] void send_in_pieces(Output& out, const Batch& batch, LaneIndex lane,
                                      std::size_t most) {
  in_pieces(batch.size, most, [&](std::size_t first, std::size_t count) {
    out.send(batch.slice(first, count), lane);
  });
}

}  // namespace

void Output::send(const Batch& batch, LaneIndex lane) {
  const Lane to = lanes_[lane];
  if (batch.size == 0) return;
  if (to.node != nullptr) {
    throw_if_cancelled();
    to.node->process(batch);
  } else if (batch.size <= thread_->batch) {
    hand_over({.batch = batch, .size = batch.size}, *to.link, *thread_);
  } else {
    send_in_pieces(*this, batch, lane, thread_->batch);
  }
}

void Output::send_rows(const Batch& batch, std::span<const RowIndex> rows, LaneIndex lane) {
  if (rows.empty()) return;
  const Lane to = lanes_[lane];
  if (to.node != nullptr) {
    Allocator& allocator = thread_->allocator;
    ++thread_->local_messages;
    const OwnedMessage chosen(
        Message::wrap({.batch = batch, .size = rows.size(), .chosen = rows.data()}, 1, allocator),
        {&allocator});
    send(chosen->rows(), lane);
    return;
  }
  in_pieces(rows.size(), thread_->batch, [&](std::size_t first, std::size_t count) {
    hand_over({.batch = batch, .size = count, .chosen = &rows[first]}, *to.link, *thread_);
  });
}

void Output::multicast(const Batch& batch, std::span<const LaneIndex> lanes) {
  if (lanes.size() < 2 || thread_->ownership == Ownership::copy ||
      std::ranges::any_of(lanes, [this](LaneIndex lane) { return lanes_[lane].node != nullptr; })) {
    for (const LaneIndex lane : lanes) send(batch, lane);
    return;
  }
  const auto link_at = [&](std::size_t index) -> Link& { return *lanes_[lanes[index]].link; };
  in_pieces(batch.size, thread_->batch, [&](std::size_t first, std::size_t count) {
    hand_over({.batch = batch.slice(first, count), .size = count}, lanes.size(), link_at, *thread_);
  });
}

void Output::watermark(Position time, Stamp stamp) {
  for (const Lane& lane : lanes_) {
    if (lane.node != nullptr) {
      lane.node->on_watermark(time, stamp);
    } else {
      send_signal(MessageKind::watermark, time, stamp, *lane.link, *thread_);
    }
  }
}

void Output::barrier() {
  thread_->publish_totals();
  for (const Lane& lane : lanes_) {
    if (lane.node != nullptr) {
      lane.node->on_barrier();
    } else {
      send_signal(MessageKind::barrier, 0, {}, *lane.link, *thread_);
    }
  }
}

void Output::finish() {
  for (const Lane& lane : lanes_) {
    throw_if_cancelled();
    if (lane.node != nullptr) {
      lane.node->finish();
    } else {
      lane.link->close();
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
