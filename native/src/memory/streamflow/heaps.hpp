#pragma once

#include <atomic>
#include <cstddef>
#include <memory_resource>
#include <mutex>
#include <shared_mutex>

#include "heap.hpp"

namespace headrace::detail::streamflow {

/// All the heaps and page pools of one resource. The threads that used the resource keep this
/// object alive after it, closed and with no memory of upstream's.
class Heaps {
 public:
  Heaps(std::pmr::memory_resource& upstream, bool superpages);

  /// A heap for a thread that has none.
  Heap& lend(ThreadTag thread);

  /// Abandons the heap of a thread that ends. Does nothing after `close`.
  void take_back(Heap& heap) noexcept;

  /// For a thread that cannot get a heap, since a free must not fail.
  void free_without_heap(ThreadTag thread, PageBlock& orphan, void* object) noexcept;

  /// These two give null if they find nothing.
  PageBlock* claim_any_orphan(std::size_t size_class) noexcept;
  PageBlock* take_from_any_pool() noexcept;

  /// Gives all memory back to upstream.
  void close() noexcept;
  [[nodiscard]] bool closed() const noexcept { return closed_.load(std::memory_order_relaxed); }

 private:
  struct Group;

  template <class Search>
  PageBlock* search_groups(Search search) noexcept;

  std::pmr::memory_resource& upstream_;
  bool superpages_;
  std::atomic<bool> closed_{false};
  std::shared_mutex closing_;

  std::mutex lending_;
  Heap* idle_ = nullptr;
  std::atomic<Group*> newest_group_{nullptr};

  std::mutex using_reserve_;
  /// Only frees, so it needs a pool in name only.
  PagePool reserve_pool_;
  Heap reserve_;
};

}  // namespace headrace::detail::streamflow
