#pragma once

#include <cstddef>
#include <memory_resource>
#include <vector>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// One thread's slabs of one block size, behind a queue of free blocks. The queue is an array, so
/// a block that another core read last is not touched until it is used.
class SlabCache {
 public:
  static constexpr std::size_t kLargestSmallBlock = 1024;
  static constexpr std::size_t kLookAhead = 16;

  SlabCache(std::size_t block_bytes, std::pmr::memory_resource& upstream);
  SlabCache(const SlabCache&) = delete;
  SlabCache& operator=(const SlabCache&) = delete;
  ~SlabCache();

  [[nodiscard]] std::size_t cached() const noexcept { return back_ - front_; }
  [[nodiscard]] bool is_full() const noexcept { return cached() > mask_; }

  /// Takes blocks from the slabs, or from a new one, so that the return queues need no look soon.
  void refill();

  /// Needs `cached() > 0`.
  void* take() noexcept { return at(front_++); }

  /// Needs `cached() > kLookAhead`.
  void* take_and_look_ahead() noexcept {
    // Another core read the coming blocks last. Claiming them now hides the wait for that.
    const auto* coming = static_cast<const std::byte*>(at(front_ + kLookAhead));
    prefetch_for_writing(coming);
    prefetch_for_writing(coming + second_line_);
    return take();
  }

  /// The block is used next, while it is still in a cache.
  void give(void* block) noexcept {
    if (is_full()) [[unlikely]] {
      spill();
    }
    at(--front_) = block;
  }

  /// Takes what another thread freed, until `next` returns null. Small blocks keep their order, and
  /// so their rising addresses, which the processor's prefetchers follow.
  template <class Next>
  void give_all(Next next) noexcept {
    if (block_bytes_ > kLargestSmallBlock) {
      while (void* block = next()) give(block);
      return;
    }
    void** const blocks = blocks_.data();
    const std::size_t mask = mask_;
    std::size_t back = back_;
    for (const std::size_t end = front_ + mask + 1; void* block = next();
         blocks[back++ & mask] = block) {
      if (back != end) [[likely]] {
        continue;
      }
      back_ = back;
      spill();
      back = back_;
    }
    back_ = back;
  }

 private:
  struct Slab;
  struct SlabList {
    Slab* first = nullptr;
    void push(Slab* slab) noexcept;
    void remove(Slab* slab) noexcept;
  };

  void*& at(std::size_t index) noexcept { return blocks_[index & mask_]; }
  void spill() noexcept;
  void* take_from_slab();
  void return_to_slab(void* block) noexcept;
  void release(Slab* slab) noexcept;
  [[nodiscard]] Slab* slab_of(void* block) const noexcept;

  std::vector<void*> blocks_;
  std::size_t mask_;
  std::size_t front_ = 0;
  std::size_t back_ = 0;
  std::size_t second_line_;  // the offset of a byte in it, if a block has one
  std::size_t low_mark_;
  std::size_t block_bytes_;
  std::size_t slab_bytes_;
  std::size_t blocks_per_slab_;
  SlabList with_room_;
  SlabList full_;
  std::pmr::memory_resource& upstream_;

  // A backlog that comes and goes would take slabs and give them back for ever, and glibc's heap
  // grows under large aligned blocks that do so. So for large blocks, as many slabs as had to be
  // taken again may stay when they are empty.
  std::size_t given_back_ = 0;
  std::size_t room_for_empty_ = 0;
};

}  // namespace headrace::detail
