#include "headrace/memory/pool_resource.hpp"

#include <algorithm>

namespace headrace::detail {
namespace {

/// A depot aligns its chunks so, and a class's size is a multiple of its requests' alignment.
constexpr std::size_t kLargestAlignment = kFalseSharingRange;

bool is_pooled(std::size_t bytes, std::size_t alignment) noexcept {
  return bytes <= SizeClasses::kLargest && alignment <= kLargestAlignment;
}

std::size_t class_of(std::size_t bytes, std::size_t alignment) noexcept {
  return SizeClasses::index_of(((std::max<std::size_t>(bytes, 1) - 1) | (alignment - 1)) + 1);
}

}  // namespace

PoolResource::PoolResource(std::pmr::memory_resource& upstream) : upstream_(upstream) {
  for (std::size_t size_class = 0; size_class < depots_.size(); ++size_class) {
    depots_[size_class].emplace(SizeClasses::size_of(size_class), 1, upstream);
  }
}

inline BlockDepot::Stock* PoolResource::my_stock(std::size_t size_class) noexcept {
  auto* stocks = stocks_.mine();
  return stocks != nullptr ? &(*stocks)[size_class] : nullptr;
}

void* PoolResource::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (!is_pooled(bytes, alignment)) [[unlikely]] {
    return upstream_.allocate(bytes, alignment);
  }
  const std::size_t size_class = class_of(bytes, alignment);
  return depots_[size_class]->take(my_stock(size_class), bytes);
}

void PoolResource::do_deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  if (!is_pooled(bytes, alignment)) [[unlikely]] {
    return upstream_.deallocate(block, bytes, alignment);
  }
  const std::size_t size_class = class_of(bytes, alignment);
  depots_[size_class]->give(my_stock(size_class), block);
}

}  // namespace headrace::detail
