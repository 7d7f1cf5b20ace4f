#include "headrace/platform/thread_slot.hpp"

#include <array>
#include <atomic>

namespace headrace::detail {
namespace {

constexpr std::uint32_t kUnclaimed = kThreadSlots + 1;

std::array<std::atomic<bool>, kThreadSlots> taken;

// Kept apart from its releaser, so that reading it needs no initialisation guard.
thread_local std::uint32_t own_slot = kUnclaimed;

struct SlotReleaser {
  ~SlotReleaser() {
    // Pairs with the exchange in claim_slot(): the next holder sees all that this thread did.
    if (own_slot < kThreadSlots) taken[own_slot].store(false, std::memory_order_release);
    own_slot = kThreadSlots;
  }
};

[[gnu::noinline]] std::uint32_t claim_slot() noexcept {
  thread_local const SlotReleaser releaser;
  own_slot = 0;
  while (own_slot < kThreadSlots && taken[own_slot].exchange(true, std::memory_order_acquire)) {
    ++own_slot;
  }
  return own_slot;
}

}  // namespace

std::uint32_t this_thread_slot() noexcept {
  const std::uint32_t slot = own_slot;
  return slot != kUnclaimed ? slot : claim_slot();
}

}  // namespace headrace::detail
