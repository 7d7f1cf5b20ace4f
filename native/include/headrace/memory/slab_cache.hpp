#pragma once

#include <cstddef>
#include <memory_resource>
#include <vector>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// One thread's slabs of one block size, behind a stack of free blocks. The stack is an array, so
/// a block that another core wrote last is not touched until it is used.
class SlabCache {
 public:
  SlabCache(std::size_t block_bytes, std::pmr::memory_resource& upstream);
  SlabCache(const SlabCache&) = delete;
  SlabCache& operator=(const SlabCache&) = delete;
  ~SlabCache();

  [[nodiscard]] std::size_t cached() const noexcept { return cached_; }

  /// With fewer blocks than this at hand, `refill` saves frequent looks at the return queues.
  [[nodiscard]] std::size_t low_mark() const noexcept { return low_mark_; }

  /// Takes blocks from the slabs, or from a new one, up to the low mark.
  void refill();

  /// Needs `cached() > 0`.
  void* take() noexcept {
    // Another core read the coming blocks last. Claiming them now hides the wait for that.
    if (cached_ > kPrefetchDistance) {
      const auto* coming = static_cast<const std::byte*>(stack_[cached_ - 1 - kPrefetchDistance]);
      prefetch_for_writing(coming);
      prefetch_for_writing(coming + second_line_);
    }
    return stack_[--cached_];
  }

  void give(void* block) noexcept {
    if (cached_ == stack_.size()) [[unlikely]]
      spill();
    stack_[cached_++] = block;
  }

 private:
  static constexpr std::size_t kPrefetchDistance = 8;

  struct Slab;
  struct SlabList {
    Slab* first = nullptr;
    void push(Slab* slab) noexcept;
    void remove(Slab* slab) noexcept;
  };

  void spill() noexcept;
  void* take_from_slab();
  void return_to_slab(void* block) noexcept;
  void release(Slab* slab) noexcept;
  [[nodiscard]] Slab* slab_of(void* block) const noexcept;

  std::size_t cached_ = 0;
  std::vector<void*> stack_;
  std::size_t second_line_;  // the offset of a byte in it, if a block has one
  std::size_t low_mark_;
  std::size_t block_bytes_;
  std::size_t slab_bytes_;
  std::size_t blocks_per_slab_;
  SlabList with_room_;
  SlabList full_;
  std::pmr::memory_resource& upstream_;
};

}  // namespace headrace::detail
