#pragma once

#include <algorithm>
#include <cstddef>

#include "headrace/graph/runner.hpp"
#include "headrace/memory/allocator.hpp"
#include "headrace/platform/clock.hpp"
#include "headrace/platform/futex.hpp"

namespace headrace::detail {

/// What the nodes of one thread share: its allocator, its limits and the account of its time.
class ThreadContext {
 public:
  ThreadContext(Allocator& allocator, const Event& cancelled, const RunOptions& options)
      : allocator(allocator),
        cancelled(cancelled),
        batch(options.batch),
        ownership(options.ownership_scheme()) {
    restart_account();
  }

  /// Runs `wait` and adds its duration to `account`.
  template <class Wait>
  static void timed(Nanos& account, Wait wait) {
    const Nanos start = now();
    wait();
    account += now() - start;
  }

  /// A barrier ends the warm-up, so what came before it does not count.
  void restart_account() noexcept {
    started_ = now();
    cpu_at_start_ = thread_cpu_time();
    idle = blocked = 0;
  }

  [[nodiscard]] ThreadTimes times() const noexcept {
    return {.busy = now() - started_ - idle - blocked,
            .idle = idle,
            .blocked = blocked,
            .cpu = thread_cpu_time() - cpu_at_start_};
  }

  Allocator& allocator;
  const Event& cancelled;
  const std::size_t batch;
  const Ownership ownership;
  Nanos idle = 0;
  Nanos blocked = 0;

 private:
  Nanos started_ = 0;
  Nanos cpu_at_start_ = 0;
};

}  // namespace headrace::detail
