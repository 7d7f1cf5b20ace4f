#pragma once

#include <cstdint>
#include <new>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// The engine keeps threads' data apart with over-aligned types, which some mallocs get wrong.
inline bool aligned_new_works() noexcept {
  constexpr std::align_val_t kAlignment{kFalseSharingRange};
  void* volatile block = operator new(3 * kFalseSharingRange, kAlignment, std::nothrow);
  const bool works =
      block != nullptr && reinterpret_cast<std::uintptr_t>(block) % kFalseSharingRange == 0;
  operator delete(block, kAlignment);
  return works;
}

}  // namespace headrace::detail
