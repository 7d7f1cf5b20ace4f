// An allocator. To measure it:
//   headrace sweep workload=channel allocator=NAME.cpp,slab,glibc NAME.block=64,256
#include <atomic>
#include <headrace/allocator.hpp>
#include <utility>

namespace {

// Each allocating thread has its own. Any thread frees, onto a list that the owner takes whole.
class FreeList final : public std::pmr::memory_resource {
 public:
  FreeList(const headrace::KeyValues& keys, memory_resource& upstream)
      : size_(static_cast<std::size_t>(keys.count("block"))), upstream_(upstream) {}

  ~FreeList() override {
    while (void* block = take()) upstream_.deallocate(block, size_, alignof(Block));
  }

 private:
  struct alignas(16) Block {
    Block* next;
  };

  Block* take() {
    if (own_ == nullptr) own_ = freed_.exchange(nullptr, std::memory_order_acquire);
    return own_ != nullptr ? std::exchange(own_, own_->next) : nullptr;
  }

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes > size_ || alignment > alignof(Block)) return upstream_.allocate(bytes, alignment);
    Block* block = take();
    return block != nullptr ? block : upstream_.allocate(size_, alignof(Block));
  }

  void do_deallocate(void* at, std::size_t bytes, std::size_t alignment) override {
    if (bytes > size_ || alignment > alignof(Block)) {
      return upstream_.deallocate(at, bytes, alignment);
    }
    auto* block = new (at) Block{freed_.load(std::memory_order_relaxed)};
    while (!freed_.compare_exchange_weak(block->next, block, std::memory_order_release)) {
    }
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  const std::size_t size_;
  memory_resource& upstream_;
  Block* own_ = nullptr;
  alignas(128) std::atomic<Block*> freed_{nullptr};
};

}  // namespace

HEADRACE_ALLOCATOR(NAME) {
  part.description = "Reuses small blocks of one size.";
  part.count("block", 16, 1 << 20, "Bytes of a block; larger ones come from malloc.")
      .by_default(64);
  part.trait("remote_free");  // Or "shared", for one that all threads allocate from.
  part.makes<FreeList>();
}
