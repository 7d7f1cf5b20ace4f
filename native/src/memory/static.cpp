#include "headrace/memory/static.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

#include "headrace/platform/sanitizers.hpp"
#include "headrace/platform/thread_slot.hpp"

namespace headrace::detail {
namespace {

/// Larger blocks get a share of their own, so that at most a sixteenth of a share is wasted.
constexpr std::size_t kLargestSharedBlock = StaticResource::kShareBytes / 16;

struct Exhausted final : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override {
    return "the static allocator has used up its memory";
  }
};

/// Null if the block does not fit.
template <class Share>
void* cut_from(Share& share, std::size_t bytes, std::size_t alignment) noexcept {
  const std::size_t gap = -reinterpret_cast<std::uintptr_t>(share.next) & (alignment - 1);
  // Even an empty block has an address of its own.
  const std::size_t size = std::max<std::size_t>(bytes, 1);
  if (size > share.bytes || gap > share.bytes - size) return nullptr;
  std::byte* block = share.next + gap;
  share.next = block + size;
  share.bytes -= gap + size;
  unpoison(block, bytes);
  return block;
}

}  // namespace

StaticResource::StaticResource(std::pmr::memory_resource& upstream)
    : upstream_(upstream), share_of_slot_(kThreadSlots + 1) {}

StaticResource::StaticResource(std::size_t bytes, std::pmr::memory_resource& upstream)
    : StaticResource(upstream) {
  reserve(bytes);
}

StaticResource::~StaticResource() {
  if (start_ == nullptr) return;
  unpoison(start_, bytes_);
  upstream_.deallocate(start_, bytes_, kFalseSharingRange);
}

void StaticResource::reserve(std::size_t bytes) {
  auto* start = static_cast<std::byte*>(upstream_.allocate(bytes, kFalseSharingRange));
  std::memset(start, 0, bytes);
  poison(start, bytes);
  start_ = start;
  bytes_ = bytes;
}

void* StaticResource::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (void* block = cut_from(share_of_slot_[this_thread_slot()], bytes, alignment)) [[likely]] {
    return block;
  }
  return allocate_slowly(bytes, alignment);
}

[[gnu::noinline]] void* StaticResource::allocate_slowly(std::size_t bytes, std::size_t alignment) {
  if (start_ == nullptr) {
    void* block = upstream_.allocate(bytes, alignment);
    rehearsed_bytes_ += bytes + alignment - 1;
    return block;
  }
  if (bytes > bytes_) throw Exhausted();
  const std::size_t needed = std::max<std::size_t>(bytes, 1) + alignment - 1;
  const std::uint32_t slot = this_thread_slot();
  if (needed > kLargestSharedBlock || slot == kThreadSlots) {
    Share own = take(needed, needed);
    return cut_from(own, bytes, alignment);
  }
  share_of_slot_[slot] = take(needed, kShareBytes);
  return cut_from(share_of_slot_[slot], bytes, alignment);
}

StaticResource::Share StaticResource::take(std::size_t least, std::size_t most) {
  std::size_t taken = taken_;
  std::size_t size = 0;
  do {
    if (least > bytes_ - taken) throw Exhausted();
    // Whole lines, so that no two threads write to one.
    size = std::min((most + kCacheLine - 1) / kCacheLine * kCacheLine, bytes_ - taken);
  } while (!taken_.compare_exchange_weak(taken, taken + size));
  return {.next = start_ + taken, .bytes = size};
}

void StaticResource::do_deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  // Pairs with the stores in reserve(): whoever sees the size sees the start.
  const std::size_t reserved = bytes_.load(std::memory_order_acquire);
  const auto start = reinterpret_cast<std::uintptr_t>(start_.load(std::memory_order_relaxed));
  if (reinterpret_cast<std::uintptr_t>(block) - start < reserved) [[likely]] {
    poison(block, bytes);
  } else {
    upstream_.deallocate(block, bytes, alignment);
  }
}

}  // namespace headrace::detail
