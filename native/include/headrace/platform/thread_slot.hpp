#pragma once

#include <cstdint>

namespace headrace::detail {

inline constexpr std::uint32_t kThreadSlots = 2048;

/// A small number that no other living thread has, for indexing per-thread tables; `kThreadSlots`
/// if none is free. What a thread did happens before its slot is given to another.
std::uint32_t this_thread_slot() noexcept;

}  // namespace headrace::detail
