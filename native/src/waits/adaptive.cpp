#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "headrace/wait.hpp"

namespace headrace {
namespace {

/// A membarrier that a waiter owes since it went cold. It interrupts every running core, so it is
/// put off for `kDelay`, and any that begins meanwhile settles the debt. So two begin at least that
/// far apart, however many waiters there are.
class OwedFence {
 public:
  [[nodiscard]] Nanos due() const noexcept { return due_; }

  /// False while it is neither settled nor due. If the kernel refuses it, the delay has to do.
  [[nodiscard]] bool try_settle() const {
    if (is_settled()) return true;
    if (now() < due_) return false;
    const std::scoped_lock lock(mutex);
    if (is_settled()) return true;
    const std::uint64_t number = ++begun;
    if (fence_all_threads()) ended = number;
    return true;
  }

 private:
  /// Longer than a tick of the kernel, so that the timer of a sleep seldom reprograms the clock.
  static constexpr Nanos kDelay = 5 * kMillisecond;

  [[nodiscard]] bool is_settled() const noexcept { return ended > begun_before_; }

  static inline std::mutex mutex;
  static inline std::atomic<std::uint64_t> begun{0};
  static inline std::atomic<std::uint64_t> ended{0};

  std::uint64_t begun_before_ = begun;
  Nanos due_ = now() + kDelay;
};

/// Spins while that gains throughput, and sleeps otherwise.
///
/// Hot, the waiter spins and ringers pay nothing. After a spin in vain it goes cold. Cold, it
/// sleeps at once, and ringers fence and wake it. It stays cold until traffic is dense again, and
/// for as long as ringers have time to spare.
class AdaptiveWait final : public WaitPolicy {
 public:
  explicit AdaptiveWait(const WaitSettings& settings)
      : WaitPolicy(kCold),
        hot_(membarrier_available() ? kUnattended : kHotButFenced),
        crowded_(settings.oversubscribed),
        short_wait_(settings.awaits_room || crowded_ ? kSpinForRoom : kSpinForItem) {}

  void wait(Condition ready) override {
    const Nanos start = now();
    if (is_hot() && !ringers_have_slack_) {
      if (crowded_ ? yield_until(ready, start) : spin_until(ready, start + patience_)) {
        ++good_spins_;
        return;
      }
      learn_from_hot_spell();
    }
    sleep_cold(ready);
    const Nanos for_busy_ringer = crowded_ ? kYieldForBusyRinger : kSpinForBusyRinger;
    patience_ = ringer_wakes_often_.load(std::memory_order_relaxed) ? for_busy_ringer : short_wait_;
    // The time of the ring, unlike that of waking, says how long a spin would have taken.
    const bool was_short = rung_at_.load(std::memory_order_relaxed) - start < patience_;
    short_waits_ = was_short ? short_waits_ + 1 : 0;
    if (short_waits_ >= short_waits_to_go_hot_ && !ringers_have_slack_) go_hot();
  }

  [[nodiscard]] bool is_polling() const noexcept override { return is_hot(); }

  void note_ringers_slack(bool has_slack) noexcept override { ringers_have_slack_ = has_slack; }

 private:
  static constexpr std::uint32_t kCold = kAwake;
  static constexpr std::uint32_t kHotButFenced = 3;

  /// About the CPU time of a sleep and its wake, which is all that spinning saves.
  static constexpr Nanos kSpinForItem = 8 * kMicrosecond;

  /// A full channel's receiver is the bottleneck, so it is worth more to spare it the wake.
  static constexpr Nanos kSpinForRoom = 50 * kMicrosecond;

  /// A ringer that wakes someone this often loses a tenth of its time to that, as an emitter does
  /// whose many workers each get a message now and then. They spin for longer to spare it.
  static constexpr Nanos kFrequentWakes = 50 * kMicrosecond;
  static constexpr Nanos kSpinForBusyRinger = 400 * kMicrosecond;

  /// With too few cores, that ringer needs this long to wake a few hundred in turn. Were they to
  /// sleep again meanwhile, every message would cost a wake for each of them.
  static constexpr Nanos kYieldForBusyRinger = 2 * kMillisecond;

  /// A store reaches other cores within a few cache misses.
  static constexpr Nanos kSpinForLateStore = 2 * kMicrosecond;

  static constexpr int kMostYields = 8;
  static constexpr Tally kNeedlessFencesToGoHot = 256;
  static constexpr std::uint64_t kFewestShortWaits = 2;
  static constexpr std::uint64_t kMostShortWaits = 128;
  static constexpr std::uint64_t kSpinsThatRepayGoingCold = 8;

  [[nodiscard]] bool is_hot() const noexcept {
    return state_.load(std::memory_order_relaxed) == hot_;
  }

  void go_hot() noexcept {
    std::uint32_t cold = kCold;
    state_.compare_exchange_strong(cold, hot_);
  }

  /// A late wake shortens the next wait, so sparse traffic can look dense. Each spell that did not
  /// pay makes the next one wait for more proof.
  void learn_from_hot_spell() noexcept {
    short_waits_to_go_hot_ = good_spins_ >= kSpinsThatRepayGoingCold
                                 ? kFewestShortWaits
                                 : std::min(2 * short_waits_to_go_hot_, kMostShortWaits);
    good_spins_ = 0;
    short_waits_ = 0;
  }

  /// With too few cores, a woken thread often takes its sender's, for one message. Yielding instead
  /// lets messages gather. That is in vain if it was long and little work came of it.
  bool yield_until(Condition ready, Nanos start) {
    const bool was_in_vain = last_yield_ > patience_ && start - end_of_last_yield_ < kSpinForItem;
    last_yield_ = 0;
    const Nanos patient_until = patience_ == kYieldForBusyRinger ? start + patience_ : 0;
    for (int yields = 0; !was_in_vain && (yields < kMostYields || now() < patient_until);
         ++yields) {
      sched_yield();
      if (!ready()) continue;
      end_of_last_yield_ = now();
      last_yield_ = end_of_last_yield_ - start;
      return true;
    }
    return false;
  }

  /// A ringer that saw kCold pairs its fence with ours: we see its item, or it sees kAsleep. One
  /// that saw kUnattended skipped its fence, and its item may be under way. A short spin all but
  /// always finds it. To be sure, no sleep is endless until a membarrier has fenced that ringer.
  void sleep_cold(Condition ready) {
    for (;;) {
      if (state_.exchange(kAsleep) == kUnattended) {
        owed_fence_.emplace();
        if (spin_until(ready, now() + kSpinForLateStore)) break;
      }
      if (owed_fence_ && owed_fence_->try_settle()) owed_fence_.reset();
      std::atomic_thread_fence(std::memory_order_seq_cst);
      if (ready()) break;
      if (owed_fence_) {
        futex_wait_until(state_, kAsleep, owed_fence_->due());
      } else {
        futex_wait(state_, kAsleep);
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
      thread_local Nanos last_wake = 0;
      const Nanos time = now();
      ringer_wakes_often_.store(time - std::exchange(last_wake, time) < kFrequentWakes,
                                std::memory_order_relaxed);
      rung_at_.store(time, std::memory_order_relaxed);
      if (state_.compare_exchange_strong(state, kCold)) futex_wake_all(state_);
    } else if (++needless_fences == kNeedlessFencesToGoHot) {
      // The waiter is too busy to wait, and so to notice that traffic is dense.
      needless_fences = 0;
      go_hot();
    }
  }

  const std::uint32_t hot_;
  const bool crowded_;
  const Nanos short_wait_;
  std::atomic<Nanos> rung_at_{0};
  std::atomic<bool> ringer_wakes_often_{false};

  // The waiter's alone.
  alignas(kFalseSharingRange) std::uint64_t short_waits_ = 0;
  std::uint64_t short_waits_to_go_hot_ = kFewestShortWaits;
  std::uint64_t good_spins_ = 0;
  Nanos patience_ = short_wait_;
  Nanos last_yield_ = 0;
  Nanos end_of_last_yield_ = 0;
  bool ringers_have_slack_ = false;
  std::optional<OwedFence> owed_fence_;
};

}  // namespace

HEADRACE_WAIT(adaptive) {
  part.description = "Spins while that gains throughput, and otherwise sleeps on a futex.";
  part.makes<AdaptiveWait>();
}

}  // namespace headrace
