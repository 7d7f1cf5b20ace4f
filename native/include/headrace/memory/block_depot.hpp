#pragma once

// What pools are made of: free lists of one block size, and a place for each thread's.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <mutex>
#include <new>

#include "headrace/platform/cpu.hpp"
#include "headrace/platform/sanitizers.hpp"
#include "headrace/platform/thread_slot.hpp"

namespace headrace::detail {

/// Blocks of one size, which `upstream` gets back only when the depot is destroyed. A thread takes
/// from and frees to a `Stock` of its own. A stock holds two batches at most and passes the rest
/// through the depot, so blocks do not pile up at a thread that only frees.
class BlockDepot {
  /// Written over a free block, which stays poisoned for everyone else.
  struct FreeBlock {
    [[gnu::no_sanitize_address]] static void write(FreeBlock*& link, FreeBlock* to) noexcept {
      link = to;
    }
    [[gnu::no_sanitize_address]] static FreeBlock* read(FreeBlock* const& link) noexcept {
      return link;
    }

    FreeBlock* next;
    FreeBlock* next_batch;  ///< of the first block of a batch in the depot
  };

 public:
  struct Stock {
    FreeBlock* first = nullptr;
    std::size_t count = 0;
    FreeBlock* spare_batch = nullptr;
  };

  BlockDepot(std::size_t bytes, std::size_t alignment, std::pmr::memory_resource& upstream);
  BlockDepot(const BlockDepot&) = delete;
  BlockDepot& operator=(const BlockDepot&) = delete;
  ~BlockDepot();

  /// Only the first `bytes` of the block may be used. Without a `stock`, the caller shares one
  /// with other threads, under a lock.
  void* take(Stock* stock, std::size_t bytes) {
    void* block = stock != nullptr && stock->count != 0 ? pop(*stock) : take_slowly(stock);
    unpoison(block, bytes);
    return block;
  }

  void give(Stock* stock, void* block) noexcept {
    poison(block, block_bytes_);
    if (stock == nullptr || stock->count == batch_) [[unlikely]] {
      return give_slowly(stock, block);
    }
    push(*stock, block);
  }

 private:
  struct ChunkEnd;

  static void* pop(Stock& stock) noexcept {
    FreeBlock* block = stock.first;
    stock.first = FreeBlock::read(block->next);
    --stock.count;
    return block;
  }

  static void push(Stock& stock, void* block) noexcept {
    auto* freed = new (block) FreeBlock;
    FreeBlock::write(freed->next, stock.first);
    stock.first = freed;
    ++stock.count;
  }

  void* take_slowly(Stock* stock);
  void give_slowly(Stock* stock, void* block) noexcept;
  void refill(Stock& stock);
  void cut_chunk(Stock& stock);
  void set_batch_aside(Stock& stock) noexcept;

  std::pmr::memory_resource& upstream_;
  std::size_t block_bytes_;
  std::size_t chunk_alignment_;
  std::size_t batch_;

  alignas(kFalseSharingRange) std::mutex shared_stock_mutex_;
  Stock shared_stock_;

  std::mutex mutex_;
  FreeBlock* batches_ = nullptr;
  ChunkEnd* chunks_ = nullptr;
};

/// A `T` for each living thread. That of a thread which has exited goes to a later one.
template <class T>
class PerThread {
 public:
  PerThread() = default;
  PerThread(const PerThread&) = delete;
  PerThread& operator=(const PerThread&) = delete;
  ~PerThread() {
    for (const Padded* entry : of_slot_) delete entry;
  }

  /// Null if this thread is exiting, or there is no room for it.
  T* mine() noexcept {
    if (Padded* entry = of_slot_[claimed_thread_slot]) [[likely]] {
      return &entry->value;
    }
    return make_mine();
  }

 private:
  struct alignas(kFalseSharingRange) Padded {
    T value{};
  };

  [[gnu::noinline]] T* make_mine() noexcept {
    const std::uint32_t slot = this_thread_slot();
    if (slot == kThreadSlots) return nullptr;
    Padded*& entry = of_slot_[slot];
    if (entry == nullptr) entry = new (std::nothrow) Padded;
    return entry != nullptr ? &entry->value : nullptr;
  }

  std::array<Padded*, kUnclaimedSlot + 1> of_slot_{};
};

}  // namespace headrace::detail
