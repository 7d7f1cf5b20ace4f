#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "wait_account.hpp"

namespace headrace::detail {

/// Tells whether some threads all have time to spare.
class SlackGauge {
 public:
  explicit SlackGauge(const std::set<const WaitAccounts*>& threads)
      : shortest_span_(std::max(kShortestSpan, kSpanPerThread * std::ssize(threads))) {
    for (const WaitAccounts* thread : threads) watched_.push_back({&thread->idle, 0});
  }

  /// Cheap enough for every wait: it looks at the others only now and then.
  bool has_slack() noexcept {
    if (++calls_ % kCallsPerClockRead != 0 || watched_.empty()) return has_slack_;
    const Nanos time = now();
    const Nanos span = time - last_look_;
    if (span < shortest_span_) return has_slack_;
    Nanos least_idle = span;
    for (Watched& thread : watched_) {
      const Nanos idle = thread.account->total();
      least_idle = std::min(least_idle, idle - thread.idle_at_last_look);
      thread.idle_at_last_look = idle;
    }
    last_look_ = time;
    // Waking a sleeper uses up slack, so it takes more to start than to go on.
    has_slack_ = least_idle > span / (has_slack_ ? 32 : 4);
    return has_slack_;
  }

  /// For a time in which no thread ran.
  void leave_out(Nanos pause) noexcept { last_look_ += pause; }

 private:
  static constexpr unsigned kCallsPerClockRead = 8;
  static constexpr Nanos kShortestSpan = 500 * kMicrosecond;

  /// A look at a thread costs both a cache miss. This keeps that under 1%, however many there are.
  static constexpr Nanos kSpanPerThread = 50 * kMicrosecond;

  struct Watched {
    const WaitAccount* account;
    Nanos idle_at_last_look;
  };

  Nanos shortest_span_;
  std::vector<Watched> watched_;
  unsigned calls_ = 0;
  Nanos last_look_ = now();
  bool has_slack_ = false;
};

}  // namespace headrace::detail
