#pragma once

#include <cstdint>

namespace headrace::detail {

inline constexpr std::uint32_t kThreadSlots = 2048;
inline constexpr std::uint32_t kUnclaimedSlot = kThreadSlots + 1;

// As in a malloc, this model makes it one load even in a library that was opened at run time.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local std::uint32_t claimed_thread_slot;

std::uint32_t claim_thread_slot() noexcept;

/// A small number that no other living thread has, for indexing per-thread tables; `kThreadSlots`
/// if none is free. What a thread did happens before its slot is given to another.
inline std::uint32_t this_thread_slot() noexcept {
  const std::uint32_t slot = claimed_thread_slot;
  if (slot != kUnclaimedSlot) [[likely]] {
    return slot;
  }
  return claim_thread_slot();
}

}  // namespace headrace::detail
