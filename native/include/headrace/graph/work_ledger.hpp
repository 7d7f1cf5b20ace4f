#pragma once

#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "headrace/graph/runner.hpp"

namespace headrace::detail {

/// What went over channels. A tuple that lies in a channel's own slot has bytes, but no message.
struct Crossings {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;

  void add(const Crossings& more) noexcept {
    messages += more.messages;
    bytes += more.bytes;
  }

  Crossings operator-(const Crossings& earlier) const noexcept {
    return {messages - earlier.messages, bytes - earlier.bytes};
  }
};

struct ThreadLoad {
  std::thread::id thread;

  /// Its time outside waits. Where threads outnumber cores, only that for which it ran, and without
  /// its waking of others.
  Nanos work = 0;

  Crossings sent;
  Crossings received;
};

/// What a graph did up to its latest barrier, or to its end.
struct GraphLoad {
  std::vector<ThreadLoad> threads;  ///< in the order of `Runner::reports`
  Nanos under_lock = 0;             ///< the work of all threads within the busiest junction

  GraphLoad operator-(const GraphLoad& earlier) const;
};

/// The accounts from which a graph's speed on other cores follows. A graph that no ledger watches
/// keeps none, and reads no further clock.
class WorkLedger {
 public:
  /// Watches the graph that `start` starts, whatever builders and plans lie between the two.
  Runner watch(const std::function<Runner()>& start);

  /// For as long as that graph's runner lives.
  [[nodiscard]] GraphLoad so_far() const { return read_(); }

  /// For a runner that is being made. Returns whether it is watched.
  static bool offer(std::function<GraphLoad()> read);

 private:
  std::function<GraphLoad()> read_;
};

}  // namespace headrace::detail
