#include <atomic>
#include <memory>
#include <string>
#include <thread>

#include "headrace/channel/doorbell.hpp"

namespace headrace::detail {
namespace {

constexpr Nanos kStep = 50 * kMicrosecond;
constexpr Nanos kTimeForEachSetting = 40 * kMillisecond;

/// Looks every `kStep`. It counts looks and not time, so that a stopped process is not blamed.
template <class Test>
bool comes_true(Nanos within, Test test) {
  for (Nanos left = within; !test(); left -= kStep) {
    if (left <= 0) return false;
    sleep_for(kStep);
  }
  return true;
}

/// A thread that waits under a policy, once for each call of `wakes`.
class WatchedWaiter : public std::enable_shared_from_this<WatchedWaiter> {
 public:
  /// When the condition comes true, and who rings.
  struct Case {
    Nanos after = kMillisecond;
    std::int64_t at_look = 0;  ///< or sooner: just after this look has found it false
    bool slow_looks = false;   ///< so that a policy that spins for a time looks only a few times
    bool cancels = false;      ///< a thread that has never rung before
  };

  explicit WatchedWaiter(std::unique_ptr<WaitPolicy> policy) : policy_(std::move(policy)) {}

  /// False if the wait goes on, and the thread is then lost.
  bool wakes(const Case& how) {
    looks_ = 0;
    ready_ = is_held_ = was_rung_ = returned_ = false;
    std::thread waiter([self = shared_from_this(), how] { self->wait(how); });
    comes_true(kSecond, [this] { return looks_ > 0 || returned_; });
    comes_true(how.after, [this] { return is_held_.load(); });
    if (how.cancels) {
      std::thread([this] {
        WaitPolicy::Tally tally = 0;
        ring(tally);
      }).join();
    } else {
      ring(tally_);
    }
    if (!comes_true(kPatience, [this] { return returned_.load(); })) {
      waiter.detach();
      return false;
    }
    waiter.join();
    return true;
  }

  [[nodiscard]] std::int64_t looks_before_ring() const { return looks_before_ring_; }
  [[nodiscard]] bool returned_early() const { return returned_early_; }

 private:
  /// Well above the longest sleep of a back-off.
  static constexpr Nanos kPatience = 2 * kSecond;

  void wait(const Case& how) {
    const auto look = [&] {
      const bool is_ready = ready_;
      if (++looks_ == how.at_look && !is_ready) {
        is_held_ = true;
        // Not for ever: the policy may hold a lock that the ringer needs.
        comes_true(kMillisecond, [this] { return was_rung_.load(); });
      } else if (how.slow_looks && !is_ready) {
        sleep_for(kMicrosecond);
      }
      return is_ready;
    };
    policy_->wait(Condition(look));
    if (!ready_) returned_early_ = true;
    returned_ = true;
  }

  void ring(WaitPolicy::Tally& tally) {
    looks_before_ring_ = looks_;
    ready_.store(true, std::memory_order_release);  // with no fence, as in a channel
    policy_->ring(tally);
    was_rung_ = true;
  }

  const std::unique_ptr<WaitPolicy> policy_;
  WaitPolicy::Tally tally_ = 0;
  std::int64_t looks_before_ring_ = 0;
  std::atomic<std::int64_t> looks_{0};
  std::atomic<bool> ready_{false};
  std::atomic<bool> is_held_{false};
  std::atomic<bool> was_rung_{false};
  std::atomic<bool> returned_{false};
  std::atomic<bool> returned_early_{false};
};

std::string_view fault_of_waiter(WatchedWaiter& waiter, const Announce& announce) {
  const Nanos end = now() + kTimeForEachSetting;
  for (std::int64_t round = 1; round <= 2 || now() < end; ++round) {
    const bool slow = round % 2 == 1;
    announce("wakes when it is rung");
    if (!waiter.wakes({.after = 2 * kMillisecond, .slow_looks = slow})) {
      return "it misses a wake-up: a thread that was rung went on waiting";
    }
    if (waiter.returned_early()) return "it returns from wait() before its condition holds";
    announce("wakes when it is rung just after a look at its condition");
    // The look that matters is the last before a sleep.
    for (const std::int64_t look : {waiter.looks_before_ring(), round}) {
      if (waiter.wakes({.at_look = look, .slow_looks = slow})) continue;
      return "it misses a wake-up that comes just after it has looked at its condition";
    }
  }
  announce("ends on cancellation");
  if (!waiter.wakes({.after = 10 * kMillisecond, .cancels = true})) {
    return "it does not end on cancellation: a ring from another thread, after a long wait, left "
           "it waiting";
  }
  return waiter.returned_early() ? "it returns from wait() before its condition holds" : "";
}

}  // namespace

std::string check_conformance(const WaitPart& part, const KeyValues& keys,
                              const Announce& announce) {
  for (const bool oversubscribed : {false, true}) {
    for (const bool awaits_room : {false, true}) {
      announce("can be made");
      const auto waiter =
          std::make_shared<WatchedWaiter>(part.make(keys, {oversubscribed, awaits_room}));
      const auto fault = fault_of_waiter(*waiter, announce);
      if (!fault.empty()) return std::string(fault);
      announce("can be destroyed");
    }
  }
  return "";
}

}  // namespace headrace::detail
