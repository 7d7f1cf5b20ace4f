#include <condition_variable>
#include <mutex>

#include "headrace/platform/work_clock.hpp"
#include "headrace/wait.hpp"

namespace headrace {
namespace {

/// The two modes of Torquati et al. (2019), section 3.1. Blocking, in which it starts, it sleeps at
/// once on a condition variable: no CPU while idle, but a fence for every message and a system call
/// for every wake. Only a manager makes it nonblocking.
class BlockWait final : public WaitPolicy {
 public:
  void wait(Condition ready) override {
    while (!ready()) {
      if (is_polling()) {
        cpu_relax();
      } else {
        sleep_once(ready);
      }
    }
  }

  [[nodiscard]] bool wakes_for_each_slot() const noexcept override { return true; }

  [[nodiscard]] bool is_polling() const noexcept override {
    return polling_.load(std::memory_order_relaxed);
  }

  void set_polling(bool polling) override {
    if (polling == is_polling()) return;
    const std::scoped_lock lock(mutex_);
    state_ = polling && ringers_may_skip_fence_ ? kUnattended : kAwake;
    // A ringer that has just seen kUnattended gets its fence from here, before the waiter may
    // sleep. Without that fence, polling is all that is safe.
    if (!polling && ringers_may_skip_fence_ && !fence_all_threads()) return;
    polling_ = polling;
    rung_.notify_one();
  }

  [[nodiscard]] std::uint64_t sleeps() const noexcept override {
    return sleeps_.load(std::memory_order_relaxed);
  }

 private:
  void sleep_once(Condition ready) {
    std::unique_lock lock(mutex_);
    if (is_polling()) return;
    state_.store(kAsleep, std::memory_order_relaxed);
    // Pairs with the fence in wake(): we see the ringer's item, or the ringer sees kAsleep.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (!ready()) {
      sleeps_.store(sleeps() + 1, std::memory_order_relaxed);
      rung_.wait(lock);
    }
    stop_waiting();
  }

  /// Under the mutex. The mode may have changed meanwhile.
  void stop_waiting() noexcept {
    if (state_.load(std::memory_order_relaxed) != kAsleep) return;
    state_.store(kAwake, std::memory_order_relaxed);
  }

  void wake(Tally& /*tally*/) noexcept override {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (state_.load(std::memory_order_relaxed) != kAsleep) return;
    const detail::WorkClock::Pause pause(detail::WorkClock::of_this_thread());
    {
      const std::scoped_lock lock(mutex_);
      stop_waiting();
    }
    rung_.notify_one();
  }

  const bool ringers_may_skip_fence_ = membarrier_available();
  std::atomic<bool> polling_{false};
  std::mutex mutex_;
  std::condition_variable rung_;
  std::atomic<std::uint64_t> sleeps_{0};
};

}  // namespace

HEADRACE_WAIT(block) {
  part.description = "Sleeps on a mutex and a condition variable.";
  part.trait("always_sleeps");
  part.makes<BlockWait>();
}

}  // namespace headrace
