#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "list.hpp"
#include "orphanage.hpp"
#include "page_block.hpp"
#include "page_pool.hpp"

namespace headrace::detail::streamflow {

class Heaps;

/// The page blocks that one thread owns. When that thread ends, the heap waits for another.
///
/// A page block with remote frees is in its heap's inbox, or on the way there, and its list is
/// taken only from there. So the owner never searches for remote frees, and a page block cannot
/// be emptied or orphaned under a thread that is still announcing it.
class Heap {
 public:
  Heap(Heaps& heaps, PagePool& pool) noexcept;

  void open(ThreadTag thread) noexcept { thread_ = thread; }

  /// Returns the empty page blocks, and orphans the others.
  void abandon() noexcept;

  void* allocate(std::size_t size_class) {
    void* object = current_[size_class]->take();
    return object != nullptr ? object : allocate_from_next_block(size_class);
  }

  /// For the owner of `block`.
  static void free_locally(PageBlock& block, void* object) noexcept {
    if (block.give(object)) [[unlikely]]
      move_after_free(block);
  }

  /// For any other thread. False, with nothing done, if `block` is an orphan.
  [[nodiscard]] static bool free_remotely(PageBlock& block, void* object) noexcept {
    RemoteList list = block.remote.load(std::memory_order_relaxed);
    do {
      if (list == RemoteList::orphaned) [[unlikely]]
        return false;
      link_free(object, list == RemoteList::empty ? nullptr : block.first_of(list));
      // Pairs with the exchange in take_remote_frees(), in both directions.
    } while (!block.remote.compare_exchange_weak(list, block.with_first(object, list),
                                                 std::memory_order_acq_rel,
                                                 std::memory_order_relaxed));
    if (list == RemoteList::empty) [[unlikely]]
      announce(block, object);
    return true;
  }

  /// Adopts `block` and frees locally, unless another thread adopts it first.
  void free_into_orphan(PageBlock& block, void* object) noexcept;

  Orphanage& orphanage() noexcept { return orphanage_; }

 private:
  static void move_after_free(PageBlock& block) noexcept;
  static void announce(PageBlock& block, void* last_remote) noexcept;

  void* allocate_from_next_block(std::size_t size_class);
  PageBlock& find_room(std::size_t size_class);
  PageBlock& find_room_elsewhere(std::size_t size_class);
  void read_inbox() noexcept;
  void take_remote_frees(PageBlock& block) noexcept;
  void own(PageBlock& block) noexcept;
  void shelve(PageBlock& block, std::uint32_t in_use) noexcept;
  void unshelve(PageBlock& block) noexcept;
  void shelve_current(std::size_t size_class) noexcept;
  void orphan_all(List<PageBlock>& list) noexcept;

  // The owner's alone.
  std::array<PageBlock*, kClassCount> current_;
  std::array<List<PageBlock>, kClassCount> with_room_;
  List<PageBlock> full_;
  List<PageBlock> empty_;
  std::size_t empty_count_ = 0;
  ThreadTag thread_ = nullptr;
  /// Where this thread last adopted. It will likely free the other objects there as well.
  Orphanage* predecessor_ = &orphanage_;
  Heaps& heaps_;
  PagePool& pool_;

  alignas(kFalseSharingRange) std::atomic<PageBlock*> inbox_{nullptr};
  Orphanage orphanage_;

  friend class Heaps;
  Heap* next_idle_ = nullptr;
};

}  // namespace headrace::detail::streamflow
