#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <type_traits>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// A bounded lock-free queue from one producer to one consumer. Each side keeps a copy of the
/// other's index and reads the shared one only when that copy says full or empty.
template <class T>
class Ring {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// The producer learns of room only `room_step` slots at a time, a power of two.
  explicit Ring(std::size_t capacity, std::size_t room_step = 1)
      : capacity_(capacity),
        room_step_mask_(room_step - 1),
        mask_(std::bit_ceil(capacity) - 1),
        slots_(std::make_unique_for_overwrite<T[]>(mask_ + 1 + 2 * kMargin)) {}

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  bool try_push(const T& item) noexcept {
    if (!has_room(1)) return false;
    slot(pushed_) = item;
    // A store that has to fetch its line holds up all later ones, so lines are claimed early.
    prefetch_for_writing(&slot(pushed_) + kMargin);
    // Pairs with the load in count_items(): a consumer that sees this index sees the slot too.
    tail_.store(++pushed_, std::memory_order_release);
    return true;
  }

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

  /// For the consumer, after each pop. Returns whether the producer now has more room.
  bool give_room(bool at_once) noexcept {
    if (!at_once && (popped_ & room_step_mask_) != 0) return false;
    // Pairs with the load in has_room(): a slot is read before the producer overwrites it.
    head_.store(popped_, std::memory_order_release);
    return true;
  }

  /// For the consumer.
  bool has_item() noexcept { return known_items() != 0 || count_items() != 0; }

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

  [[nodiscard]] std::size_t known_items() const noexcept { return known_tail_ - popped_; }

  /// Unused slots at both ends keep the heap's neighbours out of our cache lines.
  static constexpr std::size_t kMargin = (kFalseSharingRange + sizeof(T) - 1) / sizeof(T);

  T& slot(std::size_t index) noexcept { return slots_[kMargin + (index & mask_)]; }

  std::size_t capacity_;
  std::size_t room_step_mask_;
  std::size_t mask_;
  std::unique_ptr<T[]> slots_;

  // A side never reads the index that it publishes, so the other's polling cannot stall it.
  alignas(kFalseSharingRange) std::atomic<std::size_t> tail_{0};
  alignas(kFalseSharingRange) std::size_t pushed_ = 0;
  std::size_t known_end_ = 0;
  alignas(kFalseSharingRange) std::atomic<std::size_t> head_{0};
  alignas(kFalseSharingRange) std::size_t popped_ = 0;
  std::size_t known_tail_ = 0;
};

}  // namespace headrace::detail
