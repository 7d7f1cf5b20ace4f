#pragma once

#include "headrace/channel/doorbell.hpp"
#include "headrace/platform/futex.hpp"

namespace headrace::detail {

/// Sleeps at once, on one word and with no lock. A ringer pays a fence, and a system call only for
/// the first message of a sleep.
class FutexWait final : public Doorbell {
 public:
  explicit FutexWait(const WaitSettings& /*settings*/) : Doorbell(kAwake) {}

  void wait(Condition ready) override {
    while (!ready()) {
      state_.store(kAsleep, std::memory_order_relaxed);
      // Pairs with the fence in wake(): we see the ringer's item, or the ringer sees kAsleep.
      std::atomic_thread_fence(std::memory_order_seq_cst);
      if (!ready()) futex_wait(state_, kAsleep);
    }
    state_.store(kAwake, std::memory_order_relaxed);
  }

 private:
  static constexpr std::uint32_t kAwake = 1;
  static constexpr std::uint32_t kAsleep = 2;

  void wake(Tally& /*tally*/) noexcept override {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (state_.load(std::memory_order_relaxed) != kAsleep) return;
    if (state_.exchange(kAwake) == kAsleep) futex_wake_all(state_);
  }
};

}  // namespace headrace::detail
