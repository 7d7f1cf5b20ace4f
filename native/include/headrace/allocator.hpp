#pragma once

// An allocator of your own: a file that includes this, and has a `HEADRACE_ALLOCATOR`, runs with
// `headrace sweep allocator=FILE.cpp`.

#include <memory>
#include <memory_resource>

#include "headrace/part.hpp"

namespace headrace {

/// Its traits:
///   remote_free    any thread may free, although each thread that allocates has its own resource
///   shared         all threads allocate from one resource, and free to it
///   sized_ahead    it is a `StaticResource`, which a rehearsal sizes before the clock starts
///   in_channel     a small lone tuple lies in its channel; the value names what serves the rest
///   from_malloc    it keeps nothing, and is what `allocator` means when that names only a malloc
struct AllocatorPart : Declaration {
  using Resource = std::pmr::memory_resource;

  AllocatorPart() : Declaration("allocator") {}

  template <class T>
  void makes() {
    make = [](const KeyValues& keys, Resource& upstream) -> std::unique_ptr<Resource> {
      return detail::make_from<T>(keys, upstream);
    };
  }

  /// `upstream` is the process's malloc. What is taken from it counts as `held_bytes`.
  std::unique_ptr<Resource> (*make)(const KeyValues&, Resource& upstream) = nullptr;
};

}  // namespace headrace

#define HEADRACE_ALLOCATOR(name) HEADRACE_PART(AllocatorPart, name)
