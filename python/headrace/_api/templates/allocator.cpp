// headrace sweep workload=channel allocator=NAME.cpp,slab,glibc NAME.block=64,256
#include <atomic>
#include <headrace/allocator.hpp>
#include <utility>

/// Each allocating thread has its own. Any thread frees, onto a list that the owner takes whole.
struct FreeList final : std::pmr::memory_resource {
  FreeList(const headrace::KeyValues& keys, memory_resource& upstream)
      : size(keys.count("block")), upstream(upstream), fresh(&upstream) {}

  void* do_allocate(std::size_t bytes, std::size_t align) override {
    if (bytes > size || align > alignof(Block)) return upstream.allocate(bytes, align);
    if (own == nullptr) own = freed.exchange(nullptr, std::memory_order_acquire);
    return own != nullptr ? std::exchange(own, own->next) : fresh.allocate(size, alignof(Block));
  }

  void do_deallocate(void* at, std::size_t bytes, std::size_t align) override {
    if (bytes > size || align > alignof(Block)) return upstream.deallocate(at, bytes, align);
    auto* block = new (at) Block{freed.load(std::memory_order_relaxed)};
    while (!freed.compare_exchange_weak(block->next, block, std::memory_order_release)) {
    }
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  struct alignas(16) Block {
    Block* next;
  };
  const std::size_t size;
  memory_resource& upstream;
  std::pmr::monotonic_buffer_resource fresh;  // It gives all back in its destructor.
  alignas(128) Block* own = nullptr;
  alignas(128) std::atomic<Block*> freed{nullptr};
};

HEADRACE_ALLOCATOR(NAME) {
  part.description = "Reuses small blocks of one size.";
  part.count("block", 16, 1 << 20, "Bytes of a block; more come from malloc.").by_default(64);
  part.trait("remote_free");  // Or "shared", for one that all threads allocate from.
  part.makes<FreeList>();
}
