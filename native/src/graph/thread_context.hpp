#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "headrace/graph/runner.hpp"
#include "headrace/memory/allocator.hpp"
#include "headrace/platform/clock.hpp"
#include "headrace/platform/futex.hpp"
#include "headrace/platform/work_clock.hpp"
#include "parking.hpp"
#include "slack_gauge.hpp"
#include "wait_account.hpp"

namespace headrace::detail {

class Inlet;

/// What the nodes of one thread share: its allocator, its limits and the account of its time.
class ThreadContext {
 public:
  /// Nothing unless a `WorkLedger` watches the graph.
  struct Work {
    Nanos own = 0;
    Nanos under_lock = 0;  ///< of all threads, within the busiest junction that this one visits
  };

  using Publish = std::function<void(const ThreadTotals&, const Work&)>;

  ThreadContext(Allocator& allocator, const Event& cancelled, Parking& parking, WaitAccounts& waits,
                SlackGauge upstream, const RunOptions& options, bool oversubscribed,
                bool is_watched, Publish publish)
      : allocator(allocator),
        cancelled(cancelled),
        waits(waits),
        upstream(std::move(upstream)),
        batch(options.batch),
        ownership(options.ownership_scheme()),
        oversubscribed(oversubscribed),
        is_watched(is_watched),
        parking_(parking),
        publish_(std::move(publish)) {
    if (!is_watched || !oversubscribed) return;
    work_clock_ = std::make_unique<WorkClock>();
    waits.idle.leave_out_of(*work_clock_);
    waits.blocked.leave_out_of(*work_clock_);
  }

  /// With a core of its own, a thread runs whenever it does not wait.
  [[nodiscard]] Nanos work_so_far() noexcept {
    if (work_clock_) return work_clock_->read();
    return now() - started_ - waits.idle.total() - waits.blocked.total();
  }

  void publish_totals() {
    const Nanos idle = waits.idle.total();
    const Nanos blocked = waits.blocked.total();
    published_at_ = now();
    published_ = {.busy = published_at_ - started_ - idle - blocked,
                  .idle = idle,
                  .blocked = blocked,
                  .cpu = thread_cpu_time() - cpu_while_parked_,
                  .allocations = local_messages + sent_messages,
                  .remote_frees = sent_messages};
    if (is_watched) published_work_ = work_so_far();
    publish_(published_, {.own = published_work_, .under_lock = work_under_lock});
  }

  /// Before each of its nodes passes a barrier on.
  void reach_barrier() {
    publish_totals();
    if (!ticket_ && parking_.is_open()) ticket_ = parking_.reserve();
  }

  /// After the last of them has. The pause may have begun already, so it counts from the barrier.
  void park_if_due() {
    if (!ticket_) return;
    parking_.park(*ticket_, oversubscribed);
    ticket_.reset();
    const Nanos time = now();
    started_ = time - published_.busy - waits.idle.total() - waits.blocked.total();
    cpu_while_parked_ = thread_cpu_time() - published_.cpu;
    upstream.leave_out(time - published_at_);
    if (work_clock_) work_clock_->set_back_to(published_work_);
  }

  Allocator& allocator;
  const Event& cancelled;
  WaitAccounts& waits;
  SlackGauge upstream;
  const std::size_t batch;
  const Ownership ownership;
  const bool oversubscribed;
  const bool is_watched;
  Inlet* feedback = nullptr;  ///< of a source that hosts the end of a loop
  std::uint64_t local_messages = 0;
  std::uint64_t sent_messages = 0;  ///< a receiver frees each of them, never the sender
  Nanos work_under_lock = 0;

 private:
  Nanos started_ = now();  // and later by all the time that it was parked
  Nanos cpu_while_parked_ = 0;
  Parking& parking_;
  std::optional<Parking::Ticket> ticket_;
  Publish publish_;
  ThreadTotals published_;
  Nanos published_at_ = 0;
  Nanos published_work_ = 0;
  std::unique_ptr<WorkClock> work_clock_;
};

}  // namespace headrace::detail
