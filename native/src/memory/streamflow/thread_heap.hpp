#pragma once

#include <memory>

#include "heaps.hpp"

namespace headrace::detail::streamflow {

/// The heap that this thread used last. The thread keeps `source` alive, so no other has its
/// address.
struct RecentHeap {
  const Heaps* source = nullptr;
  Heap* heap = nullptr;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local RecentHeap recent_heap;

inline ThreadTag this_thread_tag() noexcept { return &recent_heap; }

/// This thread's heap among `heaps`, which it borrows on first use and returns when it ends.
Heap& find_thread_heap(const std::shared_ptr<Heaps>& heaps);

}  // namespace headrace::detail::streamflow
