#include "headrace/platform/thread_slot.hpp"

#include <array>
#include <atomic>

namespace headrace::detail {

// Kept apart from its releaser, so that reading it needs no initialisation guard.
constinit thread_local std::uint32_t claimed_thread_slot = kUnclaimedSlot;

namespace {

std::array<std::atomic<bool>, kThreadSlots> taken;

struct SlotReleaser {
  ~SlotReleaser() {
    std::uint32_t& slot = claimed_thread_slot;
    // Pairs with the exchange in claim_thread_slot(): the next holder sees all that we did.
    if (slot < kThreadSlots) taken[slot].store(false, std::memory_order_release);
    slot = kThreadSlots;
  }
};

}  // namespace

std::uint32_t claim_thread_slot() noexcept {
  thread_local const SlotReleaser releaser;
  std::uint32_t slot = 0;
  while (slot < kThreadSlots && taken[slot].exchange(true, std::memory_order_acquire)) ++slot;
  claimed_thread_slot = slot;
  return slot;
}

}  // namespace headrace::detail
