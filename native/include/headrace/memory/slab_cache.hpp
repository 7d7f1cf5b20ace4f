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

  [[nodiscard]] bool is_empty() const noexcept { return top_ == bottom_; }
  [[nodiscard]] bool is_full() const noexcept { return top_ == end_; }

  /// Takes blocks from the slabs, or from a new one, so that the return queues need no look soon.
  void refill();

  /// Unless `is_empty()`.
  void* take() noexcept {
    void** const top = --top_;
    // Another core read the coming blocks last. Claiming them now hides the wait for that.
    const auto* coming = static_cast<const std::byte*>(*(top - kPrefetchDistance));
    prefetch_for_writing(coming);
    prefetch_for_writing(coming + second_line_);
    return *top;
  }

  void give(void* block) noexcept {
    if (is_full()) [[unlikely]] {
      spill();
    }
    *top_++ = block;
  }

  /// Gives blocks until `next` returns null.
  template <class Next>
  void give_all(Next next) noexcept {
    void** top = top_;
    for (void** const end = end_; void* block = next(); *top++ = block) {
      if (top != end) [[likely]] {
        continue;
      }
      top_ = top;
      spill();
      top = top_;
    }
    top_ = top;
  }

 private:
  static constexpr std::size_t kPrefetchDistance = 6;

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

  std::vector<void*>
      stack_;  // starts with entries that are only there for `take` to look ahead into
  void** bottom_;
  void** top_;
  void** end_;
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
