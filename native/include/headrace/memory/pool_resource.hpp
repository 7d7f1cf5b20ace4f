#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <optional>

#include "headrace/memory/block_depot.hpp"
#include "headrace/memory/malloc_resource.hpp"
#include "headrace/memory/size_class.hpp"

namespace headrace::detail {

/// A thread-local pool for each size class. Any thread allocates and frees. `upstream` serves
/// blocks over 1 MiB, and those aligned to more than 128 bytes.
class PoolResource final : public std::pmr::memory_resource {
 public:
  explicit PoolResource(std::pmr::memory_resource& upstream = malloc_resource());

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  BlockDepot::Stock* my_stock(std::size_t size_class) noexcept;

  std::pmr::memory_resource& upstream_;
  PerThread<std::array<BlockDepot::Stock, SizeClasses::kCount>> stocks_;
  std::array<std::optional<BlockDepot>, SizeClasses::kCount> depots_;
};

}  // namespace headrace::detail
