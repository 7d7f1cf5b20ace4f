#include "page_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

#include "headrace/platform/sanitizers.hpp"

namespace headrace::detail::streamflow {
namespace {

constexpr std::size_t kMostSpareChunks = 16;

/// The first page block starts this far in, which keeps objects of every class aligned.
constexpr std::size_t kDescriptorBytes = kLargestObject;

static_assert(sizeof(Chunk) <= kDescriptorBytes);
static_assert(std::popcount(Chunk::kAllVacant) == Chunk::kBlocks);

}  // namespace

Chunk::Chunk(PagePool& home) noexcept : pool(home) {
  for (std::size_t i = 0; i < kBlocks; ++i) {
    const std::size_t start = std::max(i * kPageBlockBytes, kDescriptorBytes);
    blocks[i].area = reinterpret_cast<std::byte*>(this) + start;
    blocks[i].area_bytes = static_cast<std::uint32_t>((i + 1) * kPageBlockBytes - start);
  }
  poison(blocks[0].area, kBytes - kDescriptorBytes);
}

PagePool::~PagePool() {
  for (List<Chunk>* list : {&with_room_, &full_, &spare_}) {
    while (Chunk* chunk = list->pop_front()) release(*chunk);
  }
}

PageBlock* PagePool::try_take() noexcept {
  const std::scoped_lock lock(mutex_);
  return take_vacant();
}

PageBlock& PagePool::take() {
  const std::scoped_lock lock(mutex_);
  for (;; grow()) {
    if (PageBlock* block = take_vacant()) return *block;
  }
}

PageBlock* PagePool::take_vacant() noexcept {
  if (with_room_.front() == nullptr) {
    if (spares_ == 0) return nullptr;
    --spares_;
    with_room_.push_front(*spare_.pop_front());
  }
  Chunk& chunk = *with_room_.front();
  PageBlock& block = chunk.blocks[static_cast<std::size_t>(std::countr_zero(chunk.vacant))];
  chunk.vacant &= chunk.vacant - 1;
  if (chunk.vacant == 0) full_.push_front(*with_room_.pop_front());
  return &block;
}

void PagePool::grow() {
  void* memory = upstream_.allocate(Chunk::kBytes, Chunk::kBytes);
  // Only advice: where the kernel declines, small pages serve.
  if (superpages_) madvise(memory, Chunk::kBytes, MADV_HUGEPAGE);
  with_room_.push_front(*new (memory) Chunk(*this));
  // A program that needs again what it gave back works in rounds, and would fault in every one.
  if (released_ > 0) {
    --released_;
    spare_limit_ = std::min(spare_limit_ + 1, kMostSpareChunks);
  }
}

void PagePool::give_back(PageBlock& block) noexcept {
  block.owner.store(nullptr, std::memory_order_relaxed);
  Chunk& chunk = Chunk::around(&block);
  chunk.pool.vacate(chunk, block);
}

void PagePool::vacate(Chunk& chunk, PageBlock& block) noexcept {
  std::unique_lock lock(mutex_);
  if (chunk.vacant == 0) {
    full_.remove(chunk);
    with_room_.push_front(chunk);
  }
  chunk.vacant |= 1U << (&block - chunk.blocks.data());
  if (chunk.vacant != Chunk::kAllVacant) return;
  with_room_.remove(chunk);
  if (spares_ < spare_limit_) {
    ++spares_;
    spare_.push_front(chunk);
    return;
  }
  ++released_;
  lock.unlock();
  release(chunk);
}

void PagePool::release(Chunk& chunk) noexcept {
  unpoison(&chunk, Chunk::kBytes);
  upstream_.deallocate(&chunk, Chunk::kBytes, Chunk::kBytes);
}

}  // namespace headrace::detail::streamflow
