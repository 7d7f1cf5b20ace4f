#pragma once

#include <cstddef>
#include <functional>
#include <utility>

#include "headrace/graph/runner.hpp"
#include "headrace/memory/allocator.hpp"
#include "headrace/platform/clock.hpp"
#include "headrace/platform/futex.hpp"

namespace headrace::detail {

/// What the nodes of one thread share: its allocator, its limits and the account of its time.
class ThreadContext {
 public:
  using Publish = std::function<void(const ThreadTimes&)>;

  ThreadContext(Allocator& allocator, const Event& cancelled, const RunOptions& options,
                Publish publish)
      : allocator(allocator),
        cancelled(cancelled),
        batch(options.batch),
        ownership(options.ownership_scheme()),
        publish_(std::move(publish)) {}

  /// Runs `wait` and adds its duration to `account`.
  template <class Wait>
  static void timed(Nanos& account, Wait wait) {
    const Nanos start = now();
    wait();
    account += now() - start;
  }

  void publish_times() {
    publish_({.busy = now() - started_ - idle - blocked,
              .idle = idle,
              .blocked = blocked,
              .cpu = thread_cpu_time()});
  }

  Allocator& allocator;
  const Event& cancelled;
  const std::size_t batch;
  const Ownership ownership;
  Nanos idle = 0;
  Nanos blocked = 0;

 private:
  const Nanos started_ = now();
  Publish publish_;
};

}  // namespace headrace::detail
