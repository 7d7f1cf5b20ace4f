#pragma once

// A wait policy of your own: a file that includes this, and has a `HEADRACE_WAIT`, runs with
// `headrace sweep wait=FILE.cpp`.

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>

#include "headrace/part.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/platform/futex.hpp"
#include "headrace/platform/membarrier.hpp"

namespace headrace {

using detail::cpu_relax;
using detail::fence_all_threads;
using detail::futex_wait;
using detail::futex_wait_until;
using detail::futex_wake_all;
using detail::kFalseSharingRange;
using detail::membarrier_available;
using detail::now;
using detail::sleep_for;

/// A borrowed test of whether a wait is over.
class Condition {
 public:
  template <class Test>
  explicit Condition(const Test& test) noexcept
      : test_(&test), call_([](const void* test) { return (*static_cast<const Test*>(test))(); }) {}

  bool operator()() const { return call_(test_); }

 private:
  const void* test_;
  bool (*call_)(const void*);
};

struct WaitSettings {
  bool oversubscribed = false;  ///< threads outnumber cores
  bool awaits_room = false;     ///< and not items
};

/// How one thread waits, and what the threads that end its wait must do about it. A thread has one
/// for items on any of its inputs, and one for room on each output.
///
/// A policy never learns why its condition holds. So the engine can end a wait for reasons of its
/// own, and keep the thread for as long as it likes outside `wait`.
class alignas(kFalseSharingRange) WaitPolicy {
 public:
  /// A ringer's own scratch space, for policies that learn from its past rings.
  using Tally = std::uint32_t;

  WaitPolicy(const WaitPolicy&) = delete;
  WaitPolicy& operator=(const WaitPolicy&) = delete;
  virtual ~WaitPolicy() = default;

  /// Returns once `ready` holds. Whoever makes it hold must then call `ring`.
  virtual void wait(Condition ready) = 0;

  void ring(Tally& tally) noexcept {
    if (needs_ringing()) wake(tally);
  }

  [[nodiscard]] bool needs_ringing() const noexcept {
    // Stops only the compiler from reading the state before the caller's store. A waiter that
    // leaves the unattended state fences the processor for us.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return state_.load(std::memory_order_relaxed) != kUnattended;
  }

  /// Whether a sleeping sender is woken for one free slot. Otherwise it waits for half the channel,
  /// which saves most wake-ups, and most fights for a cache line.
  [[nodiscard]] virtual bool wakes_for_each_slot() const noexcept { return false; }

  /// Whether the waiter would now spend its core on a short wait. Any thread may ask.
  [[nodiscard]] virtual bool is_polling() const noexcept { return false; }

  /// Whether a policy that never sleeps gives up its core now and then.
  [[nodiscard]] virtual bool yields() const noexcept { return false; }

  /// For a policy whose mode is set from outside. One thread may call it, at any time.
  virtual void set_polling(bool /*polling*/) {}

  /// How often the waiter has gone to sleep, under such a policy. Any thread may ask.
  [[nodiscard]] virtual std::uint64_t sleeps() const noexcept { return 0; }

  /// For the waiter to say whether those who ring have time to spare for waking it.
  virtual void note_ringers_slack(bool /*has_slack*/) noexcept {}

 protected:
  /// The waiter polls, so a ring need do nothing.
  static constexpr std::uint32_t kUnattended = 0;
  static constexpr std::uint32_t kAwake = 1;
  static constexpr std::uint32_t kAsleep = 2;

  explicit WaitPolicy(std::uint32_t state = kAwake) : state_(state) {}

  /// Returns whether `ready` held in time.
  static bool spin_until(Condition ready, Nanos deadline) {
    constexpr unsigned kPollsPerClockRead = 8;
    for (unsigned polls = 1; !ready(); ++polls) {
      if (polls % kPollsPerClockRead == 0 && now() > deadline) return false;
      cpu_relax();
    }
    return true;
  }

  /// Sleeps on a futex. It needs the `wake` of this class, and a state other than `kUnattended`.
  void sleep_until(Condition ready) {
    while (!ready()) {
      state_.store(kAsleep, std::memory_order_relaxed);
      // Pairs with the fence in wake(): we see the ringer's item, or the ringer sees kAsleep.
      std::atomic_thread_fence(std::memory_order_seq_cst);
      if (!ready()) futex_wait(state_, kAsleep);
    }
    state_.store(kAwake, std::memory_order_relaxed);
  }

  /// Runs on a ringer's thread, and on several at once, unless the state is `kUnattended`.
  virtual void wake(Tally& /*tally*/) noexcept {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (state_.load(std::memory_order_relaxed) != kAsleep) return;
    if (state_.exchange(kAwake) == kAsleep) futex_wake_all(state_);
  }

  detail::FutexWord state_;
};

/// Its traits:
///   never_sleeps    a workload that must wait outside a channel spins there too
///   always_sleeps   a busy sender pays for a wake at most messages
///   naps            its channels are neither blocking nor nonblocking, in a timeline
///   managed         a manager thread calls `set_polling`
struct WaitPart : Declaration {
  WaitPart() : Declaration("wait") {}

  template <class Policy>
  void makes() {
    make = [](const KeyValues& keys, const WaitSettings& settings) -> std::unique_ptr<WaitPolicy> {
      return detail::make_from<Policy>(keys, settings);
    };
  }

  std::unique_ptr<WaitPolicy> (*make)(const KeyValues&, const WaitSettings&) = nullptr;
};

/// Makes the policy of that name. Throws `std::invalid_argument` for a bad name or key.
std::unique_ptr<WaitPolicy> make_wait_policy(std::string_view name, const WaitSettings& settings,
                                             const KeyMap& keys = {});

}  // namespace headrace

#define HEADRACE_WAIT(name) HEADRACE_PART(WaitPart, name)
