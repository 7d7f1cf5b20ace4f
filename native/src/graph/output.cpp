#include "headrace/graph/output.hpp"

#include <algorithm>

#include "headrace/graph/node.hpp"
#include "inlet.hpp"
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

template <class Row>
void send_signal(MessageKind kind, Row row, Stamp stamp, Link& link, ThreadContext& thread) {
  Batch signal{.stamp = stamp};
  signal.set_tuples(&row, 1);
  hand_over({.batch = signal,
             .size = 1,
             .alignment = alignof(Message),
             .has_one_stamp = static_cast<bool>(stamp),
             .kind = kind},
            link, thread);
}

// What these know of a row beforehand makes the layout of its message a few constants.

[[gnu::noinline, gnu::flatten]] void send_row(const Batch& batch, Link& link,
                                              ThreadContext& thread) {
  hand_over(Contents::of(batch, 1), link, thread);
}

template <class LinkAt>
[[gnu::noinline, gnu::flatten]] void send_unstamped_row(const Batch& batch, std::size_t receivers,
                                                        LinkAt link_at, ThreadContext& thread) {
  Contents contents = Contents::of(batch, 1);
  contents.has_stamps = contents.has_one_stamp = false;
  hand_over(contents, receivers, link_at, thread);
}

template <bool kKeyed>
[[gnu::noinline, gnu::flatten]] void send_plain_row(const Batch& batch, Link& link,
                                                    ThreadContext& thread) {
  hand_over({.batch = batch, .size = 1, .alignment = alignof(Message), .has_keys = kKeyed}, link,
            thread);
}

template <bool kKeyed>
[[gnu::noinline, gnu::flatten]] void send_plain_rows_singly(const Batch& batch, Link& link,
                                                            ThreadContext& thread) {
  const std::size_t stride = batch.type->size;
  const bool stamped = static_cast<bool>(batch.stamp);
  Batch row = batch;
  for (std::size_t left = batch.size; left != 0; --left) {
    hand_over({.batch = row,
               .size = 1,
               .alignment = alignof(Message),
               .has_keys = kKeyed,
               .has_one_stamp = stamped},
              link, thread);
    row.tuples = static_cast<const std::byte*>(row.tuples) + stride;
    if (kKeyed) ++row.keys;
  }
}

bool is_stamped(const Batch& batch) { return batch.stamps != nullptr || batch.stamp; }

bool is_plain(const Batch& batch) {
  return batch.positions == nullptr && batch.stamps == nullptr &&
         batch.type->alignment <= alignof(Message);
}

[[gnu::always_inline]] inline void send_in_slot(const Batch& batch, std::size_t row,
                                                SlotChannel& channel, ThreadContext& thread) {
  if (!channel.can_send() && !wait_for_slot(channel, thread)) throw Cancelled{};
  channel.send_row(batch, row);
}

[[gnu::noinline]] void send_row_in_slot(const Batch& batch, SlotChannel& channel,
                                        ThreadContext& thread) {
  send_in_slot(batch, 0, channel, thread);
}

[[gnu::noinline]] void send_in_slots(const Batch& batch, SlotChannel& channel,
                                     ThreadContext& thread) {
  std::size_t row = 0;
  for (; row < batch.size && (batch.keys != nullptr || !channel.continues_run(batch)); ++row) {
    send_in_slot(batch, row, channel, thread);
  }
  while (row < batch.size) {
    const std::size_t sent =
        channel.try_send_each(static_cast<const std::byte*>(batch.tuple_at(row)), batch.size - row);
    if (sent == 0 && !wait_for_slot(channel, thread)) throw Cancelled{};
    row += sent;
  }
}

}  // namespace

void Output::run_on(ThreadContext& thread) noexcept {
  thread_ = &thread;
  cancelled_ = &thread.cancelled;
}

void Output::add_lane(Link& link) {
  const Lane lane{.node = nullptr, .link = &link};
  if (!link.word_sender) return lanes_.push_back(lane);
  link.word_sender->run_on(*thread_).lanes_.push_back(lane);
  add_lane(*link.word_sender);
}

void Output::send_one_row(const Batch& batch, Link& link) {
  if (link.slots && SlotChannel::fits(batch)) {
    send_row_in_slot(batch, *link.slots, *thread_);
  } else if (is_stamped(batch)) {
    send_row(batch, link, *thread_);
  } else if (!is_plain(batch)) {
    send_unstamped_row(
        batch, 1, [&link](std::size_t /*index*/) -> Link& { return link; }, *thread_);
  } else if (batch.keys != nullptr) {
    send_plain_row<true>(batch, link, *thread_);
  } else {
    send_plain_row<false>(batch, link, *thread_);
  }
}

void Output::send_in_messages(const Batch& batch, Link& link) {
  if (thread_->batch == 1 && batch.size != 0) {
    if (link.slots && SlotChannel::fits(batch)) return send_in_slots(batch, *link.slots, *thread_);
    if (is_plain(batch)) {
      return batch.keys != nullptr ? send_plain_rows_singly<true>(batch, link, *thread_)
                                   : send_plain_rows_singly<false>(batch, link, *thread_);
    }
  }
  in_pieces(batch.size, thread_->batch, [&](std::size_t first, std::size_t count) {
    const Batch piece = batch.slice(first, count);
    count == 1 ? send_one_row(piece, link) : hand_over(Contents::of(piece, count), link, *thread_);
  });
}

void Output::send_rows(const Batch& batch, std::span<const RowIndex> rows, LaneIndex lane) {
  if (rows.size() < 2) {
    if (!rows.empty()) send(batch.slice(rows.front(), 1), lane);
    return;
  }
  const Lane to = lanes_[lane];
  if (to.node != nullptr) {
    throw_if_cancelled();
    if (to.node->process_rows(batch, rows)) return;
    Allocator& allocator = thread_->allocator;
    ++thread_->local_messages;
    const OwnedMessage chosen(
        Message::wrap(Contents::of(batch, rows.size(), rows.data()), 1, allocator), {&allocator});
    Batch gathered = chosen->rows();
    gathered.ahead = batch.ahead;
    send(gathered, lane);
    return;
  }
  if (to.link->slots && SlotChannel::fits(batch)) {
    for (const RowIndex row : rows) send_in_slot(batch, row, *to.link->slots, *thread_);
    return;
  }
  in_pieces(rows.size(), thread_->batch, [&](std::size_t first, std::size_t count) {
    hand_over(Contents::of(batch, count, &rows[first]), *to.link, *thread_);
  });
}

void Output::send_to_several(const Batch& batch, std::span<const LaneIndex> lanes) {
  if (lanes.empty() || thread_->ownership == Ownership::copy ||
      std::ranges::any_of(lanes, [this](LaneIndex lane) { return lanes_[lane].node != nullptr; })) {
    for (const LaneIndex lane : lanes) send(batch, lane);
    return;
  }
  const auto link_at = [&](std::size_t index) -> Link& { return *lanes_[lanes[index]].link; };
  if (batch.size == 1 && !is_stamped(batch))
    return send_unstamped_row(batch, lanes.size(), link_at, *thread_);
  in_pieces(batch.size, thread_->batch, [&](std::size_t first, std::size_t count) {
    const Batch piece = batch.slice(first, count);
    count == 1 ? hand_over(Contents::of(piece, 1), lanes.size(), link_at, *thread_)
               : hand_over(Contents::of(piece, count), lanes.size(), link_at, *thread_);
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

void Output::start_lap(LapStart lap) {
  for (const Lane& lane : lanes_) {
    if (lane.node != nullptr) {
      lane.node->on_lap(lap);
    } else {
      send_signal(MessageKind::lap, lap, {}, *lane.link, *thread_);
    }
  }
}

void Output::barrier() {
  thread_->reach_barrier();
  for (const Lane& lane : lanes_) {
    if (lane.node != nullptr) {
      lane.node->on_barrier();
    } else {
      send_signal(MessageKind::barrier, Position{0}, {}, *lane.link, *thread_);
    }
  }
}

void Output::finish() {
  for (const Lane& lane : lanes_) {
    throw_if_cancelled();
    if (lane.node != nullptr) {
      lane.node->finish();
    } else {
      lane.link->end(*thread_);
    }
  }
}

void Output::throw_cancelled() { throw Cancelled{}; }

bool Output::take_feedback() { return thread_->feedback->serve_some(); }

void Output::spin_until(Nanos deadline) {
  thread_->waits.idle.time([&] {
    while (now() < deadline) throw_if_cancelled();
  });
}

void Output::sleep_until(Nanos deadline) {
  thread_->waits.idle.time([&] {
    if (thread_->cancelled.wait_until(deadline)) throw Cancelled{};
  });
}

void Output::sleep_until(const Event& event) {
  thread_->park_if_due();
  thread_->waits.idle.time([&] {
    thread_->waits.paused.time([&] {
      while (!event.wait_until(now() + kCancellationCheck)) throw_if_cancelled();
    });
  });
  throw_if_cancelled();
}

}  // namespace headrace::detail
