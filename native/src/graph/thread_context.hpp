#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "headrace/graph/runner.hpp"
#include "headrace/memory/allocator.hpp"
#include "headrace/platform/clock.hpp"
#include "headrace/platform/futex.hpp"
#include "slack_gauge.hpp"
#include "wait_account.hpp"

namespace headrace::detail {

class Inlet;

/// What the nodes of one thread share: its allocator, its limits and the account of its time.
class ThreadContext {
 public:
  using Publish = std::function<void(const ThreadTotals&)>;

  ThreadContext(Allocator& allocator, const Event& cancelled, WaitAccounts& waits,
                SlackGauge upstream, const RunOptions& options, Publish publish)
      : allocator(allocator),
        cancelled(cancelled),
        waits(waits),
        upstream(std::move(upstream)),
        batch(options.batch),
        ownership(options.ownership_scheme()),
        oversubscribed(options.waiting.oversubscribed),
        publish_(std::move(publish)) {}

  void publish_totals() {
    const Nanos idle = waits.idle.total();
    const Nanos blocked = waits.blocked.total();
    publish_({.busy = now() - started_ - idle - blocked,
              .idle = idle,
              .blocked = blocked,
              .cpu = thread_cpu_time(),
              .allocations = local_messages + sent_messages,
              .remote_frees = sent_messages});
  }

  Allocator& allocator;
  const Event& cancelled;
  WaitAccounts& waits;
  SlackGauge upstream;
  const std::size_t batch;
  const Ownership ownership;
  const bool oversubscribed;
  Inlet* feedback = nullptr;  ///< of a source that hosts the end of a loop
  std::uint64_t local_messages = 0;
  std::uint64_t sent_messages = 0;  ///< a receiver frees each of them, never the sender

 private:
  const Nanos started_ = now();
  Publish publish_;
};

}  // namespace headrace::detail
