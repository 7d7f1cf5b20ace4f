#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/graph/plan.hpp"
#include "headrace/graph/run_options.hpp"
#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// What a thread did from its start to its latest barrier, or to its end.
struct ThreadTotals {
  Nanos busy = 0;
  Nanos idle = 0;     ///< waiting for input, or for a tuple to be due
  Nanos blocked = 0;  ///< waiting for room in a channel
  Nanos cpu = 0;
  std::uint64_t allocations = 0;
  std::uint64_t remote_frees = 0;  ///< those of its allocations that another thread frees

  ThreadTotals operator-(const ThreadTotals& earlier) const noexcept {
    return {busy - earlier.busy,
            idle - earlier.idle,
            blocked - earlier.blocked,
            cpu - earlier.cpu,
            allocations - earlier.allocations,
            remote_frees - earlier.remote_frees};
  }
};

struct ThreadReport {
  std::string name;
  bool is_source = false;
  int pinned_cpu = -1;
  ThreadTotals totals;
};

/// A decision of the manager, with the readings of the interval before it.
struct ManagerEvent {
  Nanos time;
  ModeDecision::Kind kind;
  std::string sender;
  std::string receiver;
  double throughput;
  double watts;
};

/// Makes the node for a recipe. It is called on the node's own thread, after pinning, so that the
/// node's memory is first touched where it is used.
using NodeFactory = std::function<NodePtr(std::size_t recipe)>;

/// A plan whose threads are running. An exception in any node cancels all the others.
class Runner {
 public:
  Runner(Plan plan, NodeFactory make_node, const RunOptions& options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Cancels and joins whatever still runs.
  ~Runner();

  /// Returns whether every thread has ended.
  [[nodiscard]] bool wait_until(Nanos deadline) const noexcept;

  /// Wakes every sleeper and makes each thread unwind at its next send or receive.
  void cancel() noexcept;

  /// Up to date once a barrier has reached the last node.
  [[nodiscard]] std::vector<ThreadReport> reports() const;

  /// From now on, a thread that has passed a barrier sleeps until `resume`, and neither its wait
  /// policy nor its totals see that time. A source does so in its next `sleep_until` an event.
  void park_at_barriers() noexcept;

  /// Once a barrier has reached the last node: wakes the parked threads. The last one to wake calls
  /// `start`, and then all go on at once. If none is parked, this calls it.
  void resume(std::function<void()> start);

  // Any thread may call these three, at any time.

  /// Lets a manager that was held begin. It does nothing otherwise.
  void release_manager() noexcept;

  /// The channels whose receiver would now poll for a while.
  [[nodiscard]] std::size_t nonblocking_channels() const noexcept;
  [[nodiscard]] std::vector<ManagerEvent> manager_events() const;

  /// Waits for the end, and rethrows the first exception of a node.
  std::vector<ThreadReport> join();

 private:
  class Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace headrace::detail
