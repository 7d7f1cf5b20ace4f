#pragma once

#include <condition_variable>
#include <mutex>

#include "headrace/channel/doorbell.hpp"

namespace headrace::detail {

/// The blocking mode of Torquati et al. (2019), section 3.1: sleeps at once on a condition
/// variable. Costs no CPU while idle, a fence for every message and a system call for every wake.
class BlockWait final : public Doorbell {
 public:
  explicit BlockWait(const WaitSettings& /*settings*/) : Doorbell(kAwake) {}

  void wait(Condition ready) override {
    std::unique_lock lock(mutex_);
    for (;;) {
      state_.store(kWaiting, std::memory_order_relaxed);
      // Pairs with the fence in wake(): we see the ringer's item, or the ringer sees kWaiting.
      std::atomic_thread_fence(std::memory_order_seq_cst);
      if (ready()) break;
      rung_.wait(lock);
    }
    state_.store(kAwake, std::memory_order_relaxed);
  }

 private:
  static constexpr std::uint32_t kAwake = 1;
  static constexpr std::uint32_t kWaiting = 2;

  void wake(Tally& /*tally*/) noexcept override {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (state_.load(std::memory_order_relaxed) != kWaiting) return;
    {
      const std::scoped_lock lock(mutex_);
      state_.store(kAwake, std::memory_order_relaxed);
    }
    rung_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable rung_;
};

}  // namespace headrace::detail
