#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "headrace/graph/runner.hpp"
#include "headrace/meter/energy.hpp"
#include "headrace/platform/futex.hpp"
#include "link.hpp"
#include "wait_account.hpp"

namespace headrace::detail {

/// A running graph, as its manager sees it. A node here is a whole thread.
struct ManagedGraph {
  struct Node {
    std::string name;
    bool is_source;
    const WaitAccounts* waits;
    Doorbell* item_bell;
  };

  std::vector<Node> nodes;
  std::vector<ChannelEnds> ends;
  std::vector<Link*> links;
};

/// The thread that reads a graph every interval, and sets its channels' modes as a planner says.
class Manager {
 public:
  Manager(ManagedGraph graph, const RunOptions& options, std::vector<int> cpus);
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;
  ~Manager();

  /// It reads and decides nothing before this.
  void release() noexcept { released_.set(); }

  [[nodiscard]] std::vector<ManagerEvent> events() const;

 private:
  /// Everything counts from the graph's start.
  struct Totals {
    Nanos time = 0;
    Nanos cpu = 0;
    std::uint64_t rows = 0;
    ManagerReadings readings;
    std::vector<Nanos> pauses;  ///< of each source
  };

  void run();
  [[nodiscard]] Totals totals() const;
  void act_on(const ManagerReadings& readings, Nanos time);
  ManagerReadings readings_between(const Totals& earlier, const Totals& later);
  void set_modes();

  const ManagedGraph graph_;
  const KeyValues keys_;
  const std::optional<Nanos> interval_;  ///< if not given, it grows as the graph runs
  const std::vector<int> cpus_;
  const std::size_t cores_;
  ModePlanner planner_;
  EnergyMeter energy_;
  Event released_;
  Event stopped_;
  mutable std::mutex mutex_;
  std::vector<ManagerEvent> events_;
  std::thread thread_;
};

}  // namespace headrace::detail
