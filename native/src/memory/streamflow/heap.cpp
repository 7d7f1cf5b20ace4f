#include "heap.hpp"

#include <new>
#include <thread>
#include <utility>

#include "heaps.hpp"

namespace headrace::detail::streamflow {
namespace {

using State = PageBlock::State;

constexpr std::size_t kMostEmptyBlocks = 16;

/// Current in a class that has no page block, which saves allocation a test. Never written.
constinit PageBlock no_room;

}  // namespace

Heap::Heap(Heaps& heaps, PagePool& pool) noexcept : heaps_(heaps), pool_(pool) {
  current_.fill(&no_room);
}

void* Heap::allocate_from_next_block(std::size_t size_class) {
  shelve_current(size_class);
  read_inbox();
  PageBlock& block = find_room(size_class);
  block.set_state(State::current, block.in_use());
  current_[size_class] = &block;
  return block.take();
}

PageBlock& Heap::find_room(std::size_t size_class) {
  if (PageBlock* block = with_room_[size_class].pop_front()) return *block;
  if (PageBlock* block = empty_.pop_front()) {
    --empty_count_;
    block->format(size_class);
    return *block;
  }
  PageBlock& block = find_room_elsewhere(size_class);
  own(block);
  return block;
}

PageBlock& Heap::find_room_elsewhere(std::size_t size_class) {
  if (PageBlock* orphan = predecessor_->claim_with_room(size_class)) return *orphan;
  PageBlock* block = pool_.try_take();
  if (block == nullptr) {
    // Other orphans come late: the thread that frees their objects would have to do so remotely.
    if (PageBlock* orphan = heaps_.claim_any_orphan(size_class)) return *orphan;
    try {
      block = &pool_.take();
    } catch (const std::bad_alloc&) {
      block = heaps_.take_from_any_pool();
      if (block == nullptr) throw;
    }
  }
  block->format(size_class);
  return *block;
}

void Heap::own(PageBlock& block) noexcept {
  block.owner.store(thread_, std::memory_order_relaxed);
  block.heap.store(this, std::memory_order_release);
}

void Heap::shelve(PageBlock& block, std::uint32_t in_use) noexcept {
  if (in_use == block.capacity) {
    block.set_state(State::full, in_use);
    full_.push_back(block);
  } else if (in_use > 0) {
    // At the back, it gathers more frees before its turn comes.
    block.set_state(State::with_room, in_use);
    with_room_[block.size_class].push_back(block);
  } else if (empty_count_ < kMostEmptyBlocks) {
    ++empty_count_;
    empty_.push_front(block);
  } else {
    PagePool::give_back(block);
  }
}

void Heap::unshelve(PageBlock& block) noexcept {
  (block.state == State::full ? full_ : with_room_[block.size_class]).remove(block);
}

void Heap::shelve_current(std::size_t size_class) noexcept {
  PageBlock* block = std::exchange(current_[size_class], &no_room);
  if (block != &no_room) shelve(*block, block->in_use());
}

void Heap::move_after_free(PageBlock& block) noexcept {
  Heap& heap = *block.heap.load(std::memory_order_relaxed);
  heap.unshelve(block);
  heap.shelve(block, block.in_use());
}

void Heap::announce(PageBlock& block, void* last_remote) noexcept {
  block.last_remote = last_remote;
  Heap* heap = nullptr;
  // Null for the moment between a claim and own(), or while an attempt to orphan it fails.
  while ((heap = block.heap.load(std::memory_order_acquire)) == nullptr) std::this_thread::yield();
  block.next_in_inbox = heap->inbox_.load(std::memory_order_relaxed);
  // Pairs with the exchange in read_inbox().
  while (!heap->inbox_.compare_exchange_weak(block.next_in_inbox, &block, std::memory_order_release,
                                             std::memory_order_relaxed)) {
  }
}

void Heap::read_inbox() noexcept {
  if (inbox_.load(std::memory_order_relaxed) == nullptr) return;
  for (PageBlock* block = inbox_.exchange(nullptr, std::memory_order_acquire); block != nullptr;) {
    take_remote_frees(*std::exchange(block, block->next_in_inbox));
  }
}

void Heap::take_remote_frees(PageBlock& block) noexcept {
  void* last = block.last_remote;  // the next remote free after the exchange overwrites it
  const RemoteList list = block.remote.exchange(RemoteList::empty, std::memory_order_acq_rel);
  if (block.free_objects != nullptr) link_free(last, block.free_objects);
  block.free_objects = block.first_of(list);
  const std::uint32_t in_use = block.in_use() - count_of(list);
  if (block.state == State::current) {
    block.set_state(State::current, in_use);
  } else {
    unshelve(block);
    shelve(block, in_use);
  }
}

void Heap::free_into_orphan(PageBlock& block, void* object) noexcept {
  while (!Orphanage::claim(block)) {
    if (free_remotely(block, object)) return;
  }
  own(block);
  predecessor_ = block.orphanage;
  shelve(block, block.in_use());
  free_locally(block, object);
  // A thread that only frees has no other occasion.
  read_inbox();
}

void Heap::abandon() noexcept {
  for (std::size_t size_class = 0; size_class < kClassCount; ++size_class) {
    shelve_current(size_class);
  }
  // Full ones first, as remote frees move page blocks from that list to the others.
  orphan_all(full_);
  for (List<PageBlock>& list : with_room_) orphan_all(list);
  while (PageBlock* block = empty_.pop_front()) PagePool::give_back(*block);
  empty_count_ = 0;
  predecessor_ = &orphanage_;
}

void Heap::orphan_all(List<PageBlock>& list) noexcept {
  while (PageBlock* block = list.pop_front()) {
    block->owner.store(nullptr, std::memory_order_relaxed);
    block->heap.store(nullptr, std::memory_order_relaxed);
    if (orphanage_.admit(*block)) continue;
    own(*block);
    list.push_front(*block);
    if (inbox_.load(std::memory_order_relaxed) == nullptr) std::this_thread::yield();
    read_inbox();
  }
}

}  // namespace headrace::detail::streamflow
