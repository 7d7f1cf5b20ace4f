#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>
#include <utility>

#include "headrace/channel/doorbell.hpp"
#include "headrace/channel/ring.hpp"

namespace headrace::detail {

/// A ring whose two ends can wait. The doorbells are the receiver's and the sender's, so that one
/// thread can wait for many channels.
template <class T, class AnyRing = Ring<T>>
class Channel {
 public:
  template <class... ForRing>
  Channel(std::size_t capacity, Doorbell& item_bell, Doorbell& room_bell, ForRing... for_ring)
      : item_bell_(item_bell),
        room_bell_(room_bell),
        half_((capacity + 1) / 2),
        wakes_for_each_slot_(room_bell.wakes_for_each_slot()),
        // Each time that a waiting sender sees more room, the receiver has lost a cache line.
        ring_(capacity, std::clamp<std::size_t>(half_ / 8, 1, 64), std::move(for_ring)...) {}

  /// False if the channel is full or closed; `item` is then still the caller's.
  template <class Item>
  bool try_send(Item&& item) noexcept {
    if (closed_.load(std::memory_order_relaxed) || !ring_.try_push(item)) return false;
    item_bell_.ring(sender_tally_);
    return true;
  }

  /// Waits for room. False if the channel is closed first.
  bool send(T item) {
    while (!try_send(item)) {
      if (!wait_for_room()) return false;
    }
    return true;
  }

  /// For the sender: whether the channel is open and has room.
  bool can_send() noexcept { return !closed_.load(std::memory_order_relaxed) && ring_.has_room(1); }

  /// For a sender that could not send. False if the channel is closed.
  bool wait_for_room() {
    const auto can_go_on = [this] {
      return ring_.has_room(each_slot_counts() ? 1 : half_) || is_closed();
    };
    room_bell_.wait(Condition(can_go_on));
    return !is_closed();
  }

  /// After `can_send` or `wait_for_room` has said yes.
  void send_into_room(const T& item) noexcept {
    ring_.push(item);
    item_bell_.ring(sender_tally_);
  }

  /// Does as `try_send` for each of the `count` items at `items`. Returns how many were taken.
  std::size_t try_send_each(const std::byte* items, std::size_t count) noexcept {
    if (closed_.load(std::memory_order_relaxed)) return 0;
    return ring_.push_each(items, count, [this, &bell = item_bell_] {
      if (bell.needs_ringing()) [[unlikely]] {
        bell.ring(sender_tally_);
      }
    });
  }

  /// The same over a ring that takes a run in one call. The receiver is told once.
  std::size_t try_send_run(std::span<const T> items, bool together) noexcept {
    if (closed_.load(std::memory_order_relaxed)) return 0;
    const std::size_t taken = ring_.push_run(items, together);
    if (taken != 0) item_bell_.ring(sender_tally_);
    return taken;
  }

  [[nodiscard]] std::size_t sent() const noexcept { return ring_.pushed(); }

  bool try_receive(T& item) noexcept {
    if (!ring_.try_pop(item)) return false;
    give_room();
    return true;
  }

  // For a receiver that reads items where they lie, as in `Ring`.
  std::span<const T> front(std::size_t most) noexcept { return ring_.front(most); }
  [[nodiscard]] std::size_t known_items() const noexcept { return ring_.known_items(); }
  [[nodiscard]] std::size_t received() const noexcept { return ring_.popped(); }
  void disown(std::size_t items) noexcept { ring_.disown(items); }
  void drop(std::size_t items) noexcept {
    ring_.drop(items);
    give_room();
  }

  /// Waits for an item. False once the channel is closed and empty.
  bool receive(T& item) {
    const auto can_go_on = [this] { return needs_receiver(); };
    while (!try_receive(item)) {
      if (is_closed()) return try_receive(item);
      item_bell_.wait(Condition(can_go_on));
    }
    return true;
  }

  /// For the receiver: whether there is an item or an end to see.
  bool needs_receiver() noexcept { return ring_.has_item() || is_closed(); }

  [[nodiscard]] std::size_t capacity() const noexcept { return ring_.capacity(); }

  /// For the receiver. Needs `items < capacity()`.
  bool holds_at_most(std::size_t items) noexcept { return ring_.holds_at_most(items); }

  /// For the receiver: the item `ahead` places from the front, if it is known to have come.
  const T* peek(std::size_t ahead) noexcept { return ring_.peek(ahead); }

  /// Ends both sides' waits; any thread may call it. Accepted items can still be received. If it
  /// is not the sender that closes, a send under way may land after the receiver saw the end.
  void close() noexcept {
    // Pairs with is_closed(): whoever sees the end sees every item that the closer sent.
    closed_.store(true, std::memory_order_release);
    Doorbell::Tally tally = 0;
    item_bell_.ring(tally);
    room_bell_.ring(tally);
  }

  [[nodiscard]] bool is_closed() const noexcept { return closed_.load(std::memory_order_acquire); }

 private:
  void give_room() noexcept {
    if (ring_.give_room(each_slot_counts()) && room_bell_.needs_ringing() && sender_can_resume()) {
      room_bell_.ring(receiver_tally_);
    }
  }

  // We may know of fewer items than there are, so this can say yes early, but never late.
  bool sender_can_resume() noexcept {
    return wakes_for_each_slot_ || ring_.holds_at_most(ring_.capacity() - half_);
  }

  [[nodiscard]] bool each_slot_counts() const noexcept {
    return wakes_for_each_slot_ && room_bell_.needs_ringing();
  }

  Doorbell& item_bell_;
  Doorbell& room_bell_;
  std::size_t half_;
  bool wakes_for_each_slot_;
  std::atomic<bool> closed_{false};
  AnyRing ring_;
  alignas(kFalseSharingRange) Doorbell::Tally sender_tally_ = 0;
  alignas(kFalseSharingRange) Doorbell::Tally receiver_tally_ = 0;
};

}  // namespace headrace::detail
