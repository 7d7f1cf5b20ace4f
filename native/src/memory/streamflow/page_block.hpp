#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "headrace/memory/size_class.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace::detail::streamflow {

inline constexpr std::size_t kPageBlockBytes = std::size_t{64} << 10;
inline constexpr std::size_t kLargestObject = std::size_t{16} << 10;
inline constexpr std::size_t kSmallestObject = sizeof(void*);

/// The common size classes, after one for objects of a single word. `bytes` is at least 1.
constexpr std::size_t class_of(std::size_t bytes) noexcept {
  return bytes <= kSmallestObject ? 0 : SizeClasses::index_of(bytes) + 1;
}

constexpr std::size_t bytes_of(std::size_t size_class) noexcept {
  return size_class == 0 ? kSmallestObject : SizeClasses::size_of(size_class - 1);
}

inline constexpr std::size_t kClassCount = class_of(kLargestObject) + 1;

class Heap;
class Orphanage;

/// Tells living threads apart.
using ThreadTag = const void*;

// A free object's first word links it to the next, and stays poisoned like the rest of it.
[[gnu::no_sanitize_address]] inline void* next_free(void* object) noexcept {
  return *static_cast<void**>(object);
}
[[gnu::no_sanitize_address]] inline void link_free(void* object, void* next) noexcept {
  *static_cast<void**>(object) = next;
}

/// The objects that other threads freed into a page block, in one word. With the count at hand,
/// the owner need not walk through lines that another core wrote.
enum class RemoteList : std::uint64_t {  // NOLINT(performance-enum-size)
  empty = 0,
  orphaned = 1,  ///< stands in for the list while a page block has no owner
};

/// The count is the high half. The low half is the first object's offset from the descriptor.
constexpr std::uint32_t count_of(RemoteList list) noexcept {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(list) >> 32);
}

/// Describes 64 KiB of objects of one size class.
struct PageBlock {
  enum class State : std::uint8_t { current, with_room, full };

  /// Makes every object free. They are handed out in address order, without being read.
  void format(std::size_t new_class) noexcept {
    size_class = static_cast<std::uint8_t>(new_class);
    object_bytes = static_cast<std::uint32_t>(bytes_of(new_class));
    capacity = area_bytes / object_bytes;
    free_objects = nullptr;
    unused = area;
    unused_end = area + std::size_t{capacity} * object_bytes;
    set_state(State::with_room, 0);
  }

  [[nodiscard]] bool has_room() const noexcept {
    return free_objects != nullptr || unused != unused_end;
  }

  /// Null if there is no room. The page block must be current.
  void* take() noexcept {
    void* object = free_objects;
    if (object != nullptr) [[likely]] {
      free_objects = next_free(object);
    } else if (unused != unused_end) [[likely]] {
      object = unused;
      unused += object_bytes;
    } else {
      return nullptr;
    }
    ++frees_until_move;
    return object;
  }

  /// True if the page block must now move: it was full, or has become empty.
  [[nodiscard]] bool give(void* object) noexcept {
    link_free(object, free_objects);
    free_objects = object;
    return --frees_until_move == 0;
  }

  /// Counts remotely freed objects until the owner has taken them.
  [[nodiscard]] std::uint32_t in_use() const noexcept {
    if (state == State::full) return capacity - 1 + frees_until_move;
    return frees_until_move - (state == State::current ? 1 : 0);
  }

  void set_state(State new_state, std::uint32_t objects_in_use) noexcept {
    state = new_state;
    frees_until_move =
        state == State::full ? 1 : objects_in_use + (state == State::current ? 1 : 0);
  }

  [[nodiscard]] void* first_of(RemoteList list) noexcept {
    return reinterpret_cast<std::byte*>(this) + static_cast<std::uint32_t>(list);
  }

  [[nodiscard]] RemoteList with_first(void* object, RemoteList rest) const noexcept {
    const std::uint64_t offset =
        reinterpret_cast<std::uintptr_t>(object) - reinterpret_cast<std::uintptr_t>(this);
    return RemoteList{std::uint64_t{count_of(rest) + 1} << 32 | offset};
  }

  // The owner's alone.
  alignas(kFalseSharingRange) void* free_objects = nullptr;
  std::byte* unused = nullptr;
  std::byte* unused_end = nullptr;
  std::uint32_t object_bytes = 0;
  /// One counter, so that a free has one test to make. A current block's never reaches zero.
  std::uint32_t frees_until_move = 0;
  std::uint32_t capacity = 0;
  std::uint8_t size_class = 0;
  State state = State::full;
  PageBlock* previous = nullptr;
  PageBlock* next = nullptr;
  std::byte* area = nullptr;
  std::uint32_t area_bytes = 0;
  Orphanage* orphanage = nullptr;

  // Read by every free, and written when the page block changes hands.
  alignas(kFalseSharingRange) std::atomic<ThreadTag> owner{nullptr};
  std::atomic<Heap*> heap{nullptr};  // null in an orphan

  // Written by other threads. The one that starts a list sets the other two fields.
  alignas(kFalseSharingRange) std::atomic<RemoteList> remote{RemoteList::empty};
  void* last_remote = nullptr;
  PageBlock* next_in_inbox = nullptr;
};

}  // namespace headrace::detail::streamflow
