#include "heaps.hpp"

#include <array>
#include <new>
#include <utility>

namespace headrace::detail::streamflow {

/// Four heaps share a pool: few enough for its lock, and a quarter of the huge pages.
struct Heaps::Group {
  Group(Heaps& all, Group* older_group) noexcept
      : pool(all.upstream_, all.superpages_),
        heaps{{{all, pool}, {all, pool}, {all, pool}, {all, pool}}},
        older(older_group) {}

  PagePool pool;
  std::array<Heap, 4> heaps;
  Group* older;
};

Heaps::Heaps(std::pmr::memory_resource& upstream, bool superpages)
    : upstream_(upstream),
      superpages_(superpages),
      reserve_pool_(upstream, superpages),
      reserve_(*this, reserve_pool_) {}

Heap& Heaps::lend(ThreadTag thread) {
  const std::scoped_lock lock(lending_);
  if (idle_ == nullptr) {
    auto* group = new (upstream_.allocate(sizeof(Group), alignof(Group)))
        Group(*this, newest_group_.load(std::memory_order_relaxed));
    for (Heap& heap : group->heaps) heap.next_idle_ = std::exchange(idle_, &heap);
    // Pairs with the acquire in search_groups().
    newest_group_.store(group, std::memory_order_release);
  }
  Heap& heap = *std::exchange(idle_, idle_->next_idle_);
  heap.open(thread);
  return heap;
}

void Heaps::take_back(Heap& heap) noexcept {
  const std::shared_lock not_closing(closing_);
  if (closed()) return;
  heap.abandon();
  const std::scoped_lock lock(lending_);
  heap.next_idle_ = std::exchange(idle_, &heap);
}

void Heaps::free_without_heap(ThreadTag thread, PageBlock& orphan, void* object) noexcept {
  const std::scoped_lock lock(using_reserve_);
  reserve_.open(thread);
  reserve_.free_into_orphan(orphan, object);
  reserve_.abandon();
}

template <class Search>
PageBlock* Heaps::search_groups(Search search) noexcept {
  for (Group* group = newest_group_.load(std::memory_order_acquire); group != nullptr;
       group = group->older) {
    if (PageBlock* block = search(*group)) return block;
  }
  return nullptr;
}

PageBlock* Heaps::claim_any_orphan(std::size_t size_class) noexcept {
  if (PageBlock* block = reserve_.orphanage().claim_with_room(size_class)) return block;
  return search_groups([size_class](Group& group) -> PageBlock* {
    for (Heap& heap : group.heaps) {
      if (PageBlock* block = heap.orphanage().claim_with_room(size_class)) return block;
    }
    return nullptr;
  });
}

PageBlock* Heaps::take_from_any_pool() noexcept {
  return search_groups([](Group& group) { return group.pool.try_take(); });
}

void Heaps::close() noexcept {
  const std::scoped_lock lock(closing_);
  closed_.store(true, std::memory_order_relaxed);
  for (Group* group = newest_group_.exchange(nullptr); group != nullptr;) {
    Group* older = group->older;
    group->~Group();
    upstream_.deallocate(std::exchange(group, older), sizeof(Group), alignof(Group));
  }
}

}  // namespace headrace::detail::streamflow
