#pragma once

#include "headrace/channel/doorbell.hpp"
#include "headrace/platform/clock.hpp"
#include "headrace/platform/futex.hpp"
#include "headrace/platform/membarrier.hpp"

namespace headrace::detail {

/// Spins while traffic is dense and sleeps while it is sparse.
///
/// Hot, the waiter spins and ringers pay nothing. After a spin in vain it goes cold, at the price
/// of one membarrier. Cold, it sleeps at once, and ringers fence and wake it. It stays cold until
/// traffic is dense again, so that an idle thread does not keep interrupting busy ones.
class AdaptiveWait final : public Doorbell {
 public:
  explicit AdaptiveWait(const WaitSettings& settings)
      : Doorbell(kCold),
        ringers_may_skip_fence_(membarrier_available()),
        spins_(!settings.oversubscribed) {}

  void wait(Condition ready) override {
    const Nanos start = now();
    if (is_polling()) {
      if (spin_until(ready, start + kSpinLimit)) return;
      short_waits_ = 0;
    }
    sleep_until(ready);
    short_waits_ = now() - start < kSpinLimit ? short_waits_ + 1 : 0;
    if (spins_ && short_waits_ >= kShortWaitsToGoHot) go_hot();
  }

  /// Waking a sender for half a channel, not for each slot, saves most context switches.
  [[nodiscard]] std::size_t room_to_resume(std::size_t capacity) const noexcept override {
    return (capacity + 1) / 2;
  }

  [[nodiscard]] bool is_polling() const noexcept override { return spins_ && is_hot(); }

 private:
  static constexpr std::uint32_t kHot = kUnattended;
  static constexpr std::uint32_t kCold = 1;
  static constexpr std::uint32_t kAsleep = 2;

  /// A few times the cost of a sleep and a wake, which is what spinning saves.
  static constexpr Nanos kSpinLimit = 50 * kMicrosecond;
  static constexpr unsigned kPollsPerClockRead = 16;
  static constexpr unsigned kShortWaitsToGoHot = 4;
  static constexpr Tally kNeedlessFencesToGoHot = 256;

  [[nodiscard]] bool is_hot() const noexcept {
    if (!ringers_may_skip_fence_) return short_waits_ >= kShortWaitsToGoHot;
    return state_.load(std::memory_order_relaxed) == kHot;
  }

  void go_hot() noexcept {
    std::uint32_t cold = kCold;
    if (ringers_may_skip_fence_) state_.compare_exchange_strong(cold, kHot);
  }

  static bool spin_until(Condition ready, Nanos deadline) {
    for (unsigned polls = 1; !ready(); ++polls) {
      if (polls % kPollsPerClockRead == 0 && now() > deadline) return false;
      cpu_relax();
    }
    return true;
  }

  void sleep_until(Condition ready) {
    for (;;) {
      // A ringer that saw kHot skipped its fence, so it gets one from here. Any other pairs its own
      // fence with ours. Either way, we see its item or it sees kAsleep.
      const bool fenced = state_.exchange(kAsleep) != kHot || fence_all_threads();
      std::atomic_thread_fence(std::memory_order_seq_cst);
      if (ready()) break;
      if (fenced) {
        futex_wait(state_, kAsleep);
      } else {
        futex_wait_until(state_, kAsleep, now() + kMillisecond);
      }
      if (ready()) break;
    }
    std::uint32_t asleep = kAsleep;
    state_.compare_exchange_strong(asleep, kCold);
  }

  void wake(Tally& needless_fences) noexcept override {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    std::uint32_t state = state_.load(std::memory_order_relaxed);
    if (state == kAsleep) {
      needless_fences = 0;
      if (state_.compare_exchange_strong(state, kCold)) futex_wake_all(state_);
    } else if (++needless_fences == kNeedlessFencesToGoHot) {
      // The waiter is too busy to wait, and so to notice that traffic is dense.
      needless_fences = 0;
      go_hot();
    }
  }

  const bool ringers_may_skip_fence_;
  const bool spins_;
  alignas(kFalseSharingRange) std::uint64_t short_waits_ = 0;
};

}  // namespace headrace::detail
