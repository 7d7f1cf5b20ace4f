#pragma once

#include <cstddef>
#include <memory>

#include "message.hpp"

namespace headrace::detail {

/// A message whose address `std::allocate_shared` chooses.
struct PlacedMessage : Message {
  PlacedMessage(const Contents& contents, const Layout& layout)
      : Message(contents, layout.placed_at(this)) {}
};

using SharedMessage = std::shared_ptr<PlacedMessage>;

/// Leaves room behind what `std::allocate_shared` asks for, which ends with the object itself.
template <class T>
struct AllocatorWithTail {
  using value_type = T;

  AllocatorWithTail(Allocator& allocator, std::size_t tail_bytes) noexcept
      : allocator(&allocator), tail_bytes(tail_bytes) {}

  template <class Other>
  explicit(false) AllocatorWithTail(const AllocatorWithTail<Other>& other) noexcept
      : allocator(other.allocator), tail_bytes(other.tail_bytes) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(allocator->allocate(count * sizeof(T) + tail_bytes, alignof(T)));
  }

  void deallocate(T* block, std::size_t count) noexcept {
    allocator->deallocate(block, count * sizeof(T) + tail_bytes, alignof(T));
  }

  bool operator==(const AllocatorWithTail&) const = default;

  Allocator* allocator;
  std::size_t tail_bytes;
};

/// The counts, the header and the columns are one allocation, as a wrapper's are.
[[gnu::flatten]] inline SharedMessage share(const Contents& contents, Allocator& allocator) {
  const Message::Layout layout(contents);
  const std::size_t tail = layout.bytes - sizeof(Message) + layout.alignment - alignof(Message);
  return std::allocate_shared<PlacedMessage>(AllocatorWithTail<PlacedMessage>(allocator, tail),
                                             contents, layout);
}

}  // namespace headrace::detail
