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
    blocks_[tail % kCapacity] = block;
    size_classes_[tail % kCapacity] = static_cast<std::uint8_t>(size_class);
    // Pairs with the load in drain(): the owner sees the slot, and we are done with the block.
    tail_.store(tail + 1, std::memory_order_release);
    return true;
  }

  /// Called by the owner: hands `take` each block and its size class.
  template <class Take>
  void drain(Take take) noexcept {
    const std::size_t tail = tail_.load(std::memory_order_acquire);
    std::size_t head = head_.load(std::memory_order_relaxed);
    if (head == tail) return;
    for (; head != tail; ++head) take(blocks_[head % kCapacity], size_classes_[head % kCapacity]);
    head_.store(head, std::memory_order_release);
  }

  ReturnQueue* next = nullptr;  ///< in the owner's list; fixed before the queue is published

 private:
  alignas(kFalseSharingRange) std::atomic<std::size_t> tail_{0};
  std::size_t known_head_ = 0;
  alignas(kFalseSharingRange) std::atomic<std::size_t> head_{0};
  alignas(kFalseSharingRange) std::array<void*, kCapacity> blocks_;
  std::array<std::uint8_t, kCapacity> size_classes_;
};

}  // namespace headrace::detail
