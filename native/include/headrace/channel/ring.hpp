#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include "headrace/channel/ring_memory.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// A bounded lock-free queue from one producer to one consumer. Each side keeps a copy of the
/// other's index and reads the shared one only when that copy says full or empty.
template <class T>
class Ring {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// The producer learns of room only once `room_step` slots are free.
  explicit Ring(std::size_t capacity, std::size_t room_step = 1)
      : capacity_(capacity),
        room_step_(room_step),
        near_(std::min(kNear, capacity / 4)),
        mask_(std::bit_ceil(capacity) - 1),
        slots_(mask_ + 1) {}

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  bool try_push(const T& item) noexcept {
    if (!has_room(1)) return false;
    push(item);
    return true;
  }

  /// Needs room.
  void push(const T& item) noexcept {
    const std::size_t index = pushed_++;
    T& next = slot(index);
    prefetch_for_writing(&slot(index + near_));
    next = item;
    // Pairs with the load in count_items(): a consumer that sees this index sees the slot too.
    tail_.store(index + 1, std::memory_order_release);
  }

  /// Pushes some of the `count` items at `items`, and returns how many. Each is published by
  /// itself, and then `pushed` is called.
  template <class Pushed>
  std::size_t push_each(const std::byte* items, std::size_t count, Pushed pushed) noexcept {
    // Room is asked for while some is left, so that lines can be claimed ahead without a break.
    has_room(std::min(count, kFar + 1));
    const std::size_t first = pushed_;
    const std::size_t known_end = known_end_;
    const std::size_t room = known_end - first;
    const std::size_t mask = mask_;
    const std::size_t until_wrap = mask + 1 - (first & mask);
    const std::size_t end =
        first + std::min({count, until_wrap, room > 2 * kFar ? room - kFar : room});
    T* const slots = &slots_[0];
    T* to = slots + (first & mask);
    std::size_t index = first;
    std::size_t claimed = std::max(claimed_, first);
    const auto push_some = [&](std::size_t steps) {
#pragma GCC unroll 32
      for (std::size_t step = 0; step < steps; ++step) {
        std::memcpy(to + step, items + step * sizeof(T), sizeof(T));
        tail_.store(index + step + 1, std::memory_order_release);
        pushed();
      }
      to += steps;
      items += steps * sizeof(T);
      index += steps;
    };
    constexpr std::size_t kStride = 4 * kSlotsInLine;
    for (std::size_t strides = (end - first) / kStride; strides != 0; --strides) {
      for (; claimed < std::min(index + kFar, known_end); claimed += kSlotsInLine) {
        prefetch_for_writing(&slots[claimed & mask]);
      }
      if (known_end - index - kFar * 3 / 2 < kStride) __builtin_prefetch(&head_);
      push_some(kStride);
    }
    for (std::size_t left = end - index; left != 0; --left) push_some(1);
    pushed_ = end;
    claimed_ = claimed;
    return end - first;
  }

  /// For the producer: how many items it has pushed.
  [[nodiscard]] std::size_t pushed() const noexcept { return pushed_; }

  /// For the producer.
  bool has_room(std::size_t slots) noexcept {
    if (known_end_ - pushed_ >= slots) [[likely]] {
      return true;
    }
    known_end_ = head_.load(std::memory_order_acquire) + capacity_;
    return known_end_ - pushed_ >= slots;
  }

  bool try_pop(T& item) noexcept {
    if (!has_item()) return false;
    item = slot(popped_++);
    return true;
  }

  /// For the consumer: up to `most` items from the front that lie side by side. They stay in the
  /// ring until they are dropped.
  std::span<const T> front(std::size_t most) noexcept {
    if (!has_item()) return {};
    return {&slot(popped_), std::min({most, known_items(), mask_ + 1 - (popped_ & mask_)})};
  }

  /// Before dropping a long run from `front`; see `RingMemory::disown`.
  void disown(std::size_t items) noexcept { slots_.disown(popped_ & mask_, items); }

  void drop(std::size_t items) noexcept { popped_ += items; }

  /// For the consumer: how many items it has popped or dropped.
  [[nodiscard]] std::size_t popped() const noexcept { return popped_; }

  /// For the consumer, after each pop or drop. Returns whether the producer now has more room.
  bool give_room(bool at_once) noexcept {
    if (!at_once && popped_ - given_ < room_step_) return false;
    given_ = popped_;
    // Pairs with the load in has_room(): a slot is read before the producer overwrites it.
    head_.store(popped_, std::memory_order_release);
    return true;
  }

  /// For the consumer.
  bool has_item() noexcept { return known_items() != 0 || count_items() != 0; }

  /// For the consumer: how many items are left of those that it has seen come.
  [[nodiscard]] std::size_t known_items() const noexcept { return known_tail_ - popped_; }

  /// For the consumer. Needs `items < capacity()`.
  bool holds_at_most(std::size_t items) noexcept {
    return known_items() <= items && count_items() <= items;
  }

  /// For the consumer: the item `ahead` places from the front, if it is known to have come.
  const T* peek(std::size_t ahead) noexcept {
    return ahead < known_items() ? &slot(popped_ + ahead) : nullptr;
  }

 private:
  std::size_t count_items() noexcept {
    known_tail_ = tail_.load(std::memory_order_acquire);
    return known_items();
  }

  static constexpr std::size_t kSlotsInLine = (kCacheLine + sizeof(T) - 1) / sizeof(T);

  // A store that has to fetch its line holds up all later ones, so lines are claimed this many
  // slots ahead: the faster they are filled, the farther.
  static constexpr std::size_t kNear = 8 * kSlotsInLine;
  static constexpr std::size_t kFar = 64 * kSlotsInLine;

  T& slot(std::size_t index) noexcept { return slots_[index & mask_]; }

  std::size_t capacity_;
  std::size_t room_step_;
  std::size_t near_;
  std::size_t mask_;
  RingMemory<T> slots_;

  // A side never reads the index that it publishes, so the other's polling cannot stall it.
  alignas(kFalseSharingRange) std::atomic<std::size_t> tail_{0};
  alignas(kFalseSharingRange) std::size_t pushed_ = 0;
  std::size_t known_end_ = 0;
  std::size_t claimed_ = 0;
  alignas(kFalseSharingRange) std::atomic<std::size_t> head_{0};
  alignas(kFalseSharingRange) std::size_t popped_ = 0;
  std::size_t known_tail_ = 0;
  std::size_t given_ = 0;
};

}  // namespace headrace::detail
