#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// Carries freed blocks from one thread back to their owner, who takes them all at once.
class ReturnQueue {
 public:
  static constexpr std::size_t kCapacity = 4096;

  /// Called by the freeing thread. False if the queue is full.
  bool push(void* block, std::size_t size_class) noexcept {
    const std::size_t tail = tail_.load(std::memory_order_relaxed);
    if (tail - known_head_ == kCapacity) {
      // Pairs with the store in drain(): the owner has read the slots that we now overwrite.
      known_head_ = head_.load(std::memory_order_acquire);
      if (tail - known_head_ == kCapacity) return false;
    }
    std::uint64_t* entry = &entries_[tail % kCapacity];
    *entry = reinterpret_cast<std::uintptr_t>(block) * kClasses + size_class;
    prefetch_for_writing(entry + kPrefetchDistance);
    // Pairs with the load in drain(): the owner sees the slot, and we are done with the block.
    tail_.store(tail + 1, std::memory_order_release);
    return true;
  }

  /// Called by the owner: for each run of blocks of one size class, calls `take` with that class
  /// and a function that returns the run's blocks and then null.
  template <class Take>
  void drain(Take take) noexcept {
    const std::size_t tail = tail_.load(std::memory_order_acquire);
    std::size_t head = head_.load(std::memory_order_relaxed);
    if (head == tail) return;
    while (head != tail) {
      const std::size_t size_class = entries_[head % kCapacity] % kClasses;
      take(size_class, [&]() -> void* {
        if (head == tail || entries_[head % kCapacity] % kClasses != size_class) return nullptr;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return reinterpret_cast<void*>(entries_[head++ % kCapacity] / kClasses);
      });
    }
    head_.store(head, std::memory_order_release);
  }

  ReturnQueue* next = nullptr;  ///< in the owner's list; fixed before the queue is published

 private:
  /// An entry holds both, as no address in user space needs the top seven bits.
  static constexpr std::size_t kClasses = 64;
  static constexpr std::size_t kPrefetchDistance = 16;

  alignas(kFalseSharingRange) std::atomic<std::size_t> tail_{0};
  std::size_t known_head_ = 0;
  alignas(kFalseSharingRange) std::atomic<std::size_t> head_{0};
  alignas(kFalseSharingRange) std::array<std::uint64_t, kCapacity + kPrefetchDistance> entries_;
};

}  // namespace headrace::detail
