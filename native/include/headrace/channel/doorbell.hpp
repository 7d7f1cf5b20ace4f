#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/platform/cpu.hpp"
#include "headrace/platform/futex.hpp"

namespace headrace::detail {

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

/// The back-off of Torquati et al. (2019), section 4.1: polls, then naps, then sleeps.
struct Backoff {
  std::int64_t polls = 0;
  std::int64_t naps = 0;
  Nanos nap = 50 * kMicrosecond;
  Nanos sleep = kMillisecond;
};

struct WaitSettings {
  bool oversubscribed = false;  ///< threads outnumber cores
  bool awaits_room = false;     ///< and not items
  bool spin_yields = true;      ///< whether `spin` gives up its core now and then if oversubscribed
  Backoff backoff2{.polls = 256};
  Backoff backoff3{.polls = 64, .naps = 256};
};

/// A wait policy: how one thread waits, and what the threads that end its wait must do about it.
/// A thread has one doorbell for items on any of its inputs, and one for room on each output.
class alignas(kFalseSharingRange) Doorbell {
 public:
  /// A ringer's own scratch space, for policies that learn from its past rings.
  using Tally = std::uint32_t;

  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;
  virtual ~Doorbell() = default;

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

  /// For a policy whose mode is set from outside. One thread may call it, at any time.
  virtual void set_polling(bool /*polling*/) {}

  /// How often the waiter has gone to sleep, under such a policy. Any thread may ask.
  [[nodiscard]] virtual std::uint64_t sleeps() const noexcept { return 0; }

  /// For the waiter to say whether those who ring have time to spare for waking it.
  virtual void note_ringers_slack(bool /*has_slack*/) noexcept {}

 protected:
  /// The waiter polls, so a ring need do nothing.
  static constexpr std::uint32_t kUnattended = 0;

  explicit Doorbell(std::uint32_t state) : state_(state) {}

  virtual void wake(Tally& tally) noexcept = 0;

  FutexWord state_;
};

std::unique_ptr<Doorbell> make_doorbell(std::string_view policy, const WaitSettings& settings);

std::vector<std::string> wait_policy_names();

}  // namespace headrace::detail
