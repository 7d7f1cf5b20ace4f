#include <algorithm>
#include <array>
#include <cstdint>
#include <new>

#include "headrace/memory/streamflow.hpp"
#include "headrace/platform/sanitizers.hpp"
#include "thread_heap.hpp"

namespace headrace::detail {
namespace {

using namespace streamflow;

constexpr std::size_t kGranule = kSmallestObject;

constexpr auto kClassOfGranule = [] {
  std::array<std::uint8_t, kLargestObject / kGranule> classes{};
  for (std::size_t i = 0; i < classes.size(); ++i) {
    classes[i] = static_cast<std::uint8_t>(class_of(i * kGranule + 1));
  }
  return classes;
}();

/// The offset of the last byte, once the size is rounded up so that its class gives the alignment.
constexpr std::size_t last_byte(std::size_t bytes, std::size_t alignment) noexcept {
  return (bytes - 1) | (alignment - 1);
}

/// Right before an object, in the variant with headers.
struct Header {
  PageBlock* block;
  void* start;
};

constexpr std::size_t header_room(std::size_t alignment) noexcept {
  return std::max(sizeof(Header), alignment);
}

constexpr bool is_small(std::size_t bytes, std::size_t alignment, std::size_t room) noexcept {
  return bytes <= kLargestObject && last_byte(bytes + room, alignment) < kLargestObject;
}

[[gnu::noinline]] void* allocate_in_other_heap(const std::shared_ptr<Heaps>& heaps,
                                               std::size_t size_class) {
  return find_thread_heap(heaps).allocate(size_class);
}

[[gnu::always_inline]] inline void* allocate_small(const std::shared_ptr<Heaps>& heaps,
                                                   std::size_t bytes, std::size_t alignment) {
  const std::size_t size_class = kClassOfGranule[last_byte(bytes, alignment) / kGranule];
  void* object = nullptr;
  if (recent_heap.source == heaps.get()) [[likely]] {
    object = recent_heap.heap->allocate(size_class);
  } else {
    object = allocate_in_other_heap(heaps, size_class);
  }
  unpoison(object, bytes);
  return object;
}

[[gnu::noinline]] void free_into_orphan(const std::shared_ptr<Heaps>& heaps, PageBlock& block,
                                        void* object) noexcept {
  try {
    find_thread_heap(heaps).free_into_orphan(block, object);
  } catch (const std::bad_alloc&) {
    heaps->free_without_heap(this_thread_tag(), block, object);
  }
}

[[gnu::always_inline]] inline void free_small(const std::shared_ptr<Heaps>& heaps, PageBlock& block,
                                              void* object) noexcept {
  if constexpr (kAddressSanitizer) poison(object, block.object_bytes);
  if (block.owner.load(std::memory_order_relaxed) == this_thread_tag()) [[likely]] {
    Heap::free_locally(block, object);
  } else if (!Heap::free_remotely(block, object)) {
    free_into_orphan(heaps, block, object);
  }
}

}  // namespace

StreamflowResource::StreamflowResource(Variant variant, std::pmr::memory_resource& upstream)
    : heaps_(std::make_shared<Heaps>(upstream, variant == Variant::superpages)),
      largest_headerless_(variant == Variant::headers ? 0 : kLargestObject),
      upstream_(upstream) {}

StreamflowResource::~StreamflowResource() { heaps_->close(); }

void* StreamflowResource::do_allocate(std::size_t bytes, std::size_t alignment) {
  // Zero bytes wrap around, and go the other way too.
  if (last_byte(bytes, alignment) >= largest_headerless_) [[unlikely]] {
    return allocate_otherwise(bytes, alignment);
  }
  return allocate_small(heaps_, bytes, alignment);
}

void StreamflowResource::do_deallocate(void* object, std::size_t bytes, std::size_t alignment) {
  if (last_byte(bytes, alignment) >= largest_headerless_) [[unlikely]] {
    deallocate_otherwise(object, bytes, alignment);
    return;
  }
  free_small(heaps_, Chunk::block_of(object), object);
}

[[gnu::noinline]] void* StreamflowResource::allocate_otherwise(std::size_t bytes,
                                                               std::size_t alignment) {
  bytes = std::max<std::size_t>(bytes, 1);
  const std::size_t room = largest_headerless_ == 0 ? header_room(alignment) : 0;
  if (!is_small(bytes, alignment, room)) {
    // Some resources round such a size up to zero.
    if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
    return upstream_.allocate(bytes, alignment);
  }
  auto* start = static_cast<std::byte*>(allocate_small(heaps_, room + bytes, alignment));
  if (room != 0) new (start + room - sizeof(Header)) Header{&Chunk::block_of(start), start};
  return start + room;
}

[[gnu::noinline]] void StreamflowResource::deallocate_otherwise(void* object, std::size_t bytes,
                                                                std::size_t alignment) {
  bytes = std::max<std::size_t>(bytes, 1);
  const std::size_t room = largest_headerless_ == 0 ? header_room(alignment) : 0;
  if (!is_small(bytes, alignment, room)) {
    upstream_.deallocate(object, bytes, alignment);
    return;
  }
  const Header header =
      room != 0 ? static_cast<Header*>(object)[-1] : Header{&Chunk::block_of(object), object};
  free_small(heaps_, *header.block, header.start);
}

}  // namespace headrace::detail
