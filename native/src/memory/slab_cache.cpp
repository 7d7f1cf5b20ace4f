#include "headrace/memory/slab_cache.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>

#include "headrace/platform/cpu.hpp"
#include "headrace/platform/sanitizers.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kSmallestSlab = std::size_t{64} << 10;
constexpr std::size_t kCachedBytes = std::size_t{2} << 20;
constexpr std::size_t kMostCachedBlocks = 8192;
constexpr std::size_t kRefillBytes = std::size_t{16} << 10;

}  // namespace

/// Sits in the last cache line of its slab, which is aligned to its own size.
struct SlabCache::Slab {
  std::byte* start = nullptr;
  Slab* previous = nullptr;
  Slab* next = nullptr;
  void* free_blocks = nullptr;
  std::size_t carved = 0;  // blocks past this one were never touched, and cost no memory yet
  std::size_t in_use = 0;
};

void SlabCache::SlabList::push(Slab* slab) noexcept {
  slab->previous = nullptr;
  slab->next = first;
  if (first != nullptr) first->previous = slab;
  first = slab;
}

void SlabCache::SlabList::remove(Slab* slab) noexcept {
  (slab->previous != nullptr ? slab->previous->next : first) = slab->next;
  if (slab->next != nullptr) slab->next->previous = slab->previous;
}

SlabCache::SlabCache(std::size_t block_bytes, std::pmr::memory_resource& upstream)
    : blocks_(std::bit_floor(
          std::clamp<std::size_t>(kCachedBytes / block_bytes, 8, kMostCachedBlocks))),
      mask_(blocks_.size() - 1),
      second_line_(std::min(block_bytes - 1, kCacheLine)),
      low_mark_(std::max<std::size_t>(kRefillBytes / block_bytes,
                                      block_bytes <= kLargestSmallBlock ? 2 * kLookAhead : 1)),
      block_bytes_(block_bytes),
      slab_bytes_(std::max(kSmallestSlab, std::bit_ceil(8 * block_bytes))),
      blocks_per_slab_((slab_bytes_ - kCacheLine) / block_bytes),
      upstream_(upstream) {
  static_assert(sizeof(Slab) <= kCacheLine);
}

SlabCache::~SlabCache() {
  for (SlabList* list : {&with_room_, &full_}) {
    while (Slab* slab = list->first) {
      list->remove(slab);
      release(slab);
    }
  }
}

void SlabCache::refill() {
  for (; cached() < low_mark_; ++back_) at(back_) = take_from_slab();
  // A look reads a queue of every thread that frees, which is too much for each large block.
  const std::size_t plenty = std::min(2 * kLookAhead, mask_ / 2);
  for (; cached() < plenty && with_room_.first != nullptr; ++back_) at(back_) = take_from_slab();
}

void SlabCache::spill() noexcept {
  for (std::size_t spilled = cached() / 2; spilled != 0; --spilled) return_to_slab(at(--back_));
}

void* SlabCache::take_from_slab() {
  if (with_room_.first == nullptr) {
    auto* start = static_cast<std::byte*>(upstream_.allocate(slab_bytes_, slab_bytes_));
    poison(start, slab_bytes_ - kCacheLine);
    with_room_.push(new (slab_of(start)) Slab{.start = start});
    if (given_back_ != 0) {
      --given_back_;
      ++room_for_empty_;
    }
  } else if (with_room_.first->in_use == 0) {
    ++room_for_empty_;
  }
  Slab* slab = with_room_.first;
  void* block = slab->free_blocks;
  if (block != nullptr) {
    unpoison(block, sizeof(void*));
    slab->free_blocks = *static_cast<void**>(block);
    poison(block, sizeof(void*));
  } else {
    block = slab->start + slab->carved++ * block_bytes_;
  }
  if (++slab->in_use == blocks_per_slab_) {
    with_room_.remove(slab);
    full_.push(slab);
  }
  return block;
}

void SlabCache::return_to_slab(void* block) noexcept {
  Slab* slab = slab_of(block);
  if (slab->in_use-- == blocks_per_slab_) {
    full_.remove(slab);
    with_room_.push(slab);
  }
  if (slab->in_use == 0) {
    if (room_for_empty_ == 0) {
      with_room_.remove(slab);
      release(slab);
      if (block_bytes_ > kLargestSmallBlock) ++given_back_;
      return;
    }
    --room_for_empty_;
  }
  unpoison(block, sizeof(void*));
  new (block) void*(slab->free_blocks);
  poison(block, sizeof(void*));
  slab->free_blocks = block;
}

void SlabCache::release(Slab* slab) noexcept {
  unpoison(slab->start, slab_bytes_);
  upstream_.deallocate(slab->start, slab_bytes_, slab_bytes_);
}

SlabCache::Slab* SlabCache::slab_of(void* block) const noexcept {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) & (slab_bytes_ - 1);
  return reinterpret_cast<Slab*>(static_cast<std::byte*>(block) - offset + slab_bytes_ -
                                 kCacheLine);
}

}  // namespace headrace::detail
