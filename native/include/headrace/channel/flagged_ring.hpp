#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "headrace/channel/ring_memory.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// The queue for shared pointers of Torquati et al. (2017), section 4.1.1, with the calls of
/// `Ring`. An item of two words cannot be its own signal, so each slot has a flag, written last.
/// The two sides share no index.
template <class T>
class FlaggedRing {
 public:
  FlaggedRing(std::size_t capacity, std::size_t /*room_step*/)
      : capacity_(capacity), slots_(capacity + kMargin) {}

  FlaggedRing(const FlaggedRing&) = delete;
  FlaggedRing& operator=(const FlaggedRing&) = delete;

  ~FlaggedRing() {
    for (T item; try_pop(item);) {
    }
  }

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  /// Takes `item` only if there is room.
  bool try_push(T& item) noexcept {
    Slot& next = slot(tail_);
    if (next.is_full()) return false;
    new (next.room.data()) T(std::move(item));
    next.full.store(true, std::memory_order_release);
    prefetch_for_writing(&next + kMargin);
    tail_ = after(tail_, 1);
    return true;
  }

  bool has_room(std::size_t slots) noexcept { return !slot(after(tail_, slots - 1)).is_full(); }

  bool try_pop(T& item) noexcept {
    Slot& next = slot(head_);
    if (!next.is_full()) return false;
    item = std::move(next.item());
    std::destroy_at(&next.item());
    next.full.store(false, std::memory_order_release);
    head_ = after(head_, 1);
    return true;
  }

  static bool give_room(bool /*at_once*/) noexcept { return true; }

  bool has_item() noexcept { return slot(head_).is_full(); }

  bool holds_at_most(std::size_t items) noexcept { return !slot(after(head_, items)).is_full(); }

  const T* peek(std::size_t ahead) noexcept {
    if (ahead >= capacity_) return nullptr;
    Slot& coming = slot(after(head_, ahead));
    return coming.is_full() ? &coming.item() : nullptr;
  }

 private:
  struct alignas(kCacheLine / 2) Slot {
    /// Pairs with both stores: whoever sees the flag change sees the other side done with `item`.
    [[nodiscard]] bool is_full() const noexcept { return full.load(std::memory_order_acquire); }

    T& item() noexcept { return *std::launder(reinterpret_cast<T*>(room.data())); }

    std::atomic<bool> full;
    alignas(T) std::array<std::byte, sizeof(T)> room;
  };
  static_assert(sizeof(Slot) == kCacheLine / 2);

  /// How far ahead lines are claimed, and so how many unused slots follow the last.
  static constexpr std::size_t kMargin = 2 * kFalseSharingRange / sizeof(Slot);

  Slot& slot(std::size_t index) noexcept { return slots_[index]; }

  [[nodiscard]] std::size_t after(std::size_t index, std::size_t steps) const noexcept {
    return index + steps < capacity_ ? index + steps : index + steps - capacity_;
  }

  std::size_t capacity_;
  RingMemory<Slot> slots_;
  alignas(kFalseSharingRange) std::size_t tail_ = 0;
  alignas(kFalseSharingRange) std::size_t head_ = 0;
};

}  // namespace headrace::detail
