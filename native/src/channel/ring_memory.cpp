#include "headrace/channel/ring_memory.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {
namespace {

/// Smaller rings stay in the caches of their two threads, and an all-to-all has thousands of them.
constexpr std::size_t kSmallestMapping = 4096;

constexpr std::align_val_t kAlignment{kFalseSharingRange};

}  // namespace

RingBytes::RingBytes(std::size_t size) : size_(((size - 1) | (kFalseSharingRange - 1)) + 1) {
  if (size_ < kSmallestMapping) {
    data_ = std::memset(operator new(size_, kAlignment), 0, size_);
    return;
  }
  data_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data_ == MAP_FAILED) throw std::bad_alloc();
}

RingBytes::~RingBytes() {
  if (size_ < kSmallestMapping) {
    operator delete(data_, kAlignment);
  } else {
    munmap(data_, size_);
  }
}

}  // namespace headrace::detail
