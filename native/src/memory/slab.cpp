#include "headrace/memory/slab.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "headrace/platform/sanitizers.hpp"

namespace headrace::detail {
namespace {

/// Rounding up to the alignment makes the size class give that alignment.
std::size_t padded(std::size_t bytes, std::size_t alignment) noexcept {
  if (bytes > SizeClasses::kLargest) return bytes;
  return ((std::max<std::size_t>(bytes, 1) - 1) | (alignment - 1)) + 1;
}

/// The classes of the commonest sizes, without arithmetic.
struct SmallSizeClasses {
  static constexpr std::size_t kLargest = SlabCache::kLargestSmallBlock;

  /// Of a block whose last byte is at `last`, below `kLargest`.
  static std::size_t index_of_last(std::size_t last) noexcept { return kTable[last / 16]; }

 private:
  static constexpr auto kTable = [] {
    std::array<std::uint8_t, kLargest / 16> table{};
    for (std::size_t step = 0; step < table.size(); ++step) {
      table[step] = static_cast<std::uint8_t>(SizeClasses::index_of(16 * step + 1));
    }
    return table;
  }();
};

/// `link(next)` makes the new first entry lead to `next`.
template <class Entry, class Link>
void push_front(std::atomic<Entry*>& first, Entry* entry, Link link) noexcept {
  Entry* next = first.load(std::memory_order_relaxed);
  do {
    link(next);
    // Pairs with the acquires in reclaim(): the owner sees the entry whole.
  } while (!first.compare_exchange_weak(next, entry, std::memory_order_release,
                                        std::memory_order_relaxed));
}

}  // namespace

/// Written over a free block, which stays poisoned for everyone else.
struct SlabResource::StrayBlock {
  [[gnu::no_sanitize_address]] void set(StrayBlock* following, std::size_t index) noexcept {
    next = following;
    size_class = index;
  }
  [[nodiscard, gnu::no_sanitize_address]] StrayBlock get() const noexcept {
    return {next, size_class};
  }

  StrayBlock* next;
  std::size_t size_class;
};

SlabResource::~SlabResource() {
  for (const ReturnQueue* queue = first_queue_.load(); queue != nullptr;) {
    delete std::exchange(queue, queue->next);
  }
}

// The two fast paths serve small blocks, and call nothing but in their last step.

void* SlabResource::do_allocate(std::size_t bytes, std::size_t alignment) {
  const std::size_t last = (bytes - 1) | (alignment - 1);
  if (last < SmallSizeClasses::kLargest) [[likely]] {
    SlabCache* cache = caches_[SmallSizeClasses::index_of_last(last)].get();
    if (cache != nullptr && cache->cached() > SlabCache::kLookAhead &&
        --allocations_until_reclaim_ > 0) [[likely]] {
      void* block = cache->take_and_look_ahead();
      unpoison(block, bytes);
      return block;
    }
  }
  return allocate_slowly(bytes, alignment);
}

void SlabResource::do_deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  const std::size_t last = (bytes - 1) | (alignment - 1);
  if (last < SmallSizeClasses::kLargest) [[likely]] {
    const std::size_t size_class = SmallSizeClasses::index_of_last(last);
    poison(block, SizeClasses::size_of(size_class));
    const std::uint32_t slot = claimed_thread_slot;
    if (slot == owner_slot_.load(std::memory_order_relaxed)) {
      SlabCache& cache = *caches_[size_class];
      if (!cache.is_full()) return cache.give(block);
    } else if (ReturnQueue* queue = queue_of_slot_[slot]) {
      if (queue->push(block, size_class)) return;
    }
  }
  deallocate_slowly(block, bytes, alignment);
}

[[gnu::noinline]] void* SlabResource::allocate_slowly(std::size_t bytes, std::size_t alignment) {
  const std::size_t size = padded(bytes, alignment);
  if (size > SizeClasses::kLargest) [[unlikely]] {
    return upstream_.allocate(bytes, alignment);
  }
  const std::size_t size_class = SizeClasses::index_of(size);
  SlabCache* cache = caches_[size_class].get();
  if (--allocations_until_reclaim_ <= 0 || cache == nullptr ||
      cache->cached() <= (size <= SlabCache::kLargestSmallBlock ? SlabCache::kLookAhead : 0)) {
    cache = &restock(size_class);
  }
  void* block = cache->take();
  unpoison(block, bytes);
  return block;
}

SlabCache& SlabResource::restock(std::size_t size_class) {
  // Reclaiming even when blocks are at hand keeps the return queues from filling.
  allocations_until_reclaim_ = ReturnQueue::kCapacity / 4;
  std::unique_ptr<SlabCache>& cache = caches_[size_class];
  if (cache == nullptr) {
    cache = std::make_unique<SlabCache>(SizeClasses::size_of(size_class), upstream_);
    const std::uint32_t slot = this_thread_slot();
    if (slot < kThreadSlots) owner_slot_.store(slot, std::memory_order_relaxed);
  }
  reclaim();
  cache->refill();
  return *cache;
}

void SlabResource::reclaim() noexcept {
  for (ReturnQueue* queue = first_queue_.load(std::memory_order_acquire); queue != nullptr;
       queue = queue->next) {
    queue->drain(
        [this](std::size_t size_class, auto next) { caches_[size_class]->give_all(next); });
  }
  if (strays_.load(std::memory_order_relaxed) == nullptr) return;
  for (StrayBlock* stray = strays_.exchange(nullptr, std::memory_order_acquire);
       stray != nullptr;) {
    const StrayBlock copy = stray->get();
    caches_[copy.size_class]->give(std::exchange(stray, copy.next));
  }
}

[[gnu::noinline]] void SlabResource::deallocate_slowly(void* block, std::size_t bytes,
                                                       std::size_t alignment) {
  const std::size_t size = padded(bytes, alignment);
  if (size > SizeClasses::kLargest) [[unlikely]] {
    upstream_.deallocate(block, bytes, alignment);
    return;
  }
  const std::size_t size_class = SizeClasses::index_of(size);
  poison(block, SizeClasses::size_of(size_class));
  const std::uint32_t slot = this_thread_slot();
  if (slot == owner_slot_.load(std::memory_order_relaxed)) {
    caches_[size_class]->give(block);
    return;
  }
  ReturnQueue* queue = queue_of_slot_[slot];
  if (queue == nullptr || !queue->push(block, size_class)) [[unlikely]] {
    return_slowly(block, size_class, slot);
  }
}

void SlabResource::return_slowly(void* block, std::size_t size_class, std::uint32_t slot) noexcept {
  if (slot < kThreadSlots && queue_of_slot_[slot] == nullptr) {
    if (auto* queue = queue_of_slot_[slot] = new (std::nothrow) ReturnQueue) {
      push_front(first_queue_, queue, [queue](ReturnQueue* next) { queue->next = next; });
    }
  }
  auto* stray = new (block) StrayBlock;
  push_front(strays_, stray, [=](StrayBlock* next) { stray->set(next, size_class); });
}

}  // namespace headrace::detail
