#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>

#include "headrace/memory/malloc_resource.hpp"
#include "headrace/memory/return_queue.hpp"
#include "headrace/memory/size_class.hpp"
#include "headrace/memory/slab_cache.hpp"
#include "headrace/platform/thread_slot.hpp"

namespace headrace::detail {

/// The slab allocator of Torquati et al. (2017), section 4.2.1. One thread allocates. Any thread
/// frees, into a return queue of its own. Slabs with no block in use go back to `upstream`, which
/// also serves blocks over 1 MiB.
class SlabResource final : public std::pmr::memory_resource {
 public:
  explicit SlabResource(std::pmr::memory_resource& upstream = malloc_resource())
      : upstream_(upstream) {}
  SlabResource(const SlabResource&) = delete;
  SlabResource& operator=(const SlabResource&) = delete;
  ~SlabResource() override;

 private:
  struct StrayBlock;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  void* allocate_slowly(std::size_t bytes, std::size_t alignment);
  void deallocate_slowly(void* block, std::size_t bytes, std::size_t alignment);
  SlabCache& restock(std::size_t size_class);
  void reclaim() noexcept;
  void return_slowly(void* block, std::size_t size_class, std::uint32_t slot) noexcept;

  // Read by every thread, and rarely written.
  std::pmr::memory_resource& upstream_;
  std::atomic<std::uint32_t> owner_slot_{kUnclaimedSlot + 1};
  std::atomic<ReturnQueue*> first_queue_{nullptr};
  std::array<ReturnQueue*, kUnclaimedSlot + 1> queue_of_slot_{};

  /// Blocks that found their return queue full.
  alignas(kFalseSharingRange) std::atomic<StrayBlock*> strays_{nullptr};

  // The owner's alone.
  alignas(kFalseSharingRange) std::ptrdiff_t allocations_until_reclaim_ = 1;
  std::array<std::unique_ptr<SlabCache>, SizeClasses::kCount> caches_;
};

}  // namespace headrace::detail
