#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory_resource>
#include <new>

namespace headrace::detail {

/// Calls `malloc` itself: `operator new` is one more call, and not every library replaces it.
class MallocResource final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* block = nullptr;
    // Several mallocs align a block of under 16 bytes to 8 only.
    bytes = std::max(bytes, alignment);
    if (alignment <= alignof(std::max_align_t)) {
      block = std::malloc(bytes);
    } else if (posix_memalign(&block, alignment, bytes) != 0) {
      block = nullptr;
    }
    if (block == nullptr) throw std::bad_alloc();
    return block;
  }

  void do_deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    std::free(block);
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

inline MallocResource& malloc_resource() {
  static MallocResource resource;
  return resource;
}

}  // namespace headrace::detail
