#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/queue.hpp"

namespace headrace::detail {

/// A `Queue` with the calls of `Ring`, so that a `Channel` can wait at it. The receiver pops runs
/// into a buffer. Room is counted here, so that a waiting sender need not poll the queue.
template <class T>
class QueueRing {
 public:
  using Item = Queue::Item;

  /// Small enough to stay in the first cache.
  static constexpr std::size_t kLongestRun = 2048;

  /// `queue` holds at least `capacity`.
  QueueRing(std::size_t capacity, std::size_t room_step, std::unique_ptr<Queue> queue)
      : queue_(std::move(queue)),
        capacity_(capacity),
        room_step_(room_step),
        parked_(kFitsItem ? 0 : capacity),
        run_(std::min(capacity, kLongestRun)) {}

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] std::size_t pushed() const noexcept { return pushed_; }
  [[nodiscard]] std::size_t popped() const noexcept { return popped_; }
  [[nodiscard]] std::size_t known_items() const noexcept { return end_ - front_; }

  /// Takes `value` only if there is room.
  bool try_push(T& value) noexcept {
    if constexpr (kFitsItem) {
      const auto item = std::bit_cast<Item>(value);
      return push_run({&item, 1}, false) != 0;
    } else {
      if (!has_room(1)) return false;
      T& place = parked_[pushed_ % capacity_];
      place = std::move(value);
      const auto item = std::bit_cast<Item>(&place);
      if (push_run({&item, 1}, false) != 0) return true;
      value = std::move(place);
      return false;
    }
  }

  std::size_t push_run(std::span<const Item> items, bool together) noexcept {
    if (!has_room(items.size())) items = items.first(known_end_ - pushed_);
    if (items.empty()) return 0;
    const std::size_t taken = together ? queue_->push_together(items) : queue_->push(items);
    pushed_ += taken;
    return taken;
  }

  bool has_room(std::size_t slots) noexcept {
    if (known_end_ - pushed_ >= slots) return true;
    known_end_ = head_.load(std::memory_order_acquire) + capacity_;
    return known_end_ - pushed_ >= slots;
  }

  bool try_pop(T& value) noexcept {
    if (!has_item()) return false;
    value = std::move(value_of(run_[front_]));
    drop(1);
    return true;
  }

  std::span<const Item> front(std::size_t most) noexcept {
    if (!has_item()) return {};
    return {&run_[front_], std::min(most, known_items())};
  }

  void drop(std::size_t items) noexcept {
    front_ += items;
    popped_ += items;
  }

  bool give_room(bool at_once) noexcept {
    if (!at_once && popped_ - given_ < room_step_) return false;
    given_ = popped_;
    // Pairs with the load in has_room(): a parked value is taken before its place is used again.
    head_.store(popped_, std::memory_order_release);
    return true;
  }

  bool has_item() noexcept { return known_items() != 0 || fetch() != 0; }

  /// Says yes too if the buffer has no room to tell.
  bool holds_at_most(std::size_t items) noexcept {
    return known_items() <= items && fetch() <= items;
  }

  /// Valid until the next call.
  const T* peek(std::size_t ahead) noexcept {
    return ahead < known_items() ? &value_of(run_[front_ + ahead]) : nullptr;
  }

 private:
  /// Other values wait in `parked_`, and the queue carries their addresses.
  static constexpr bool kFitsItem = std::is_trivially_copyable_v<T>;

  T& value_of(Item item) noexcept {
    if constexpr (kFitsItem) {
      return latest_ = std::bit_cast<T>(item);
    } else {
      return *std::bit_cast<T*>(item);
    }
  }

  /// Returns how many items are known then.
  std::size_t fetch() noexcept {
    if (front_ == end_) front_ = end_ = 0;
    if (end_ < run_.size()) end_ += queue_->pop(std::span(run_).subspan(end_));
    return known_items();
  }

  const std::unique_ptr<Queue> queue_;
  const std::size_t capacity_;
  const std::size_t room_step_;
  std::vector<T> parked_;

  alignas(kFalseSharingRange) std::size_t pushed_ = 0;
  std::size_t known_end_ = 0;
  alignas(kFalseSharingRange) std::atomic<std::size_t> head_{0};
  alignas(kFalseSharingRange) std::vector<Item> run_;
  std::size_t front_ = 0;
  std::size_t end_ = 0;
  std::size_t popped_ = 0;
  std::size_t given_ = 0;
  T latest_{};
};

}  // namespace headrace::detail
