#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "headrace/memory/malloc_resource.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// The static allocator of Torquati et al. (2017), section 5.1: it takes and touches all its memory
/// at once, and never uses a block twice. Any thread allocates and frees.
class StaticResource final : public std::pmr::memory_resource {
 public:
  /// Each thread that allocates may leave this much unused.
  static constexpr std::size_t kShareBytes = std::size_t{64} << 10;

  explicit StaticResource(std::size_t bytes,
                          std::pmr::memory_resource& upstream = malloc_resource());

  /// Until `reserve`, it passes requests on to `upstream` and adds up their sizes.
  explicit StaticResource(std::pmr::memory_resource& upstream);

  StaticResource(const StaticResource&) = delete;
  StaticResource& operator=(const StaticResource&) = delete;
  ~StaticResource() override;

  [[nodiscard]] std::size_t rehearsed_bytes() const noexcept { return rehearsed_bytes_; }

  /// Once, while no thread allocates.
  void reserve(std::size_t bytes);

 private:
  /// What is left of the part that one thread took last.
  struct alignas(kFalseSharingRange) Share {
    std::byte* next = nullptr;
    std::size_t bytes = 0;
  };

  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  void* allocate_slowly(std::size_t bytes, std::size_t alignment);
  Share take(std::size_t least, std::size_t most);

  std::pmr::memory_resource& upstream_;
  std::vector<Share> share_of_slot_;
  std::atomic<std::byte*> start_{nullptr};
  std::atomic<std::size_t> bytes_{0};
  alignas(kFalseSharingRange) std::atomic<std::size_t> taken_{0};
  std::atomic<std::size_t> rehearsed_bytes_{0};
};

}  // namespace headrace::detail
