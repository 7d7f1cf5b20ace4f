#pragma once

#include <mutex>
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
  Manager(ManagedGraph graph, const ManagerOptions& options, std::vector<int> cpus);
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;
  ~Manager();

  [[nodiscard]] std::vector<ManagerEvent> events() const;

 private:
  /// Everything counts from the graph's start.
  struct Totals {
    Nanos time = 0;
    Nanos cpu = 0;
    std::uint64_t rows = 0;
    ManagerReadings readings;
  };

  void run();
  [[nodiscard]] Totals totals() const;
  ManagerReadings readings_between(const Totals& earlier, const Totals& later);
  void set_modes();

  const ManagedGraph graph_;
  const Nanos interval_;
  const std::vector<int> cpus_;
  const std::size_t cores_;
  ModePlanner planner_;
  EnergyMeter energy_;
  Event stopped_;
  mutable std::mutex mutex_;
  std::vector<ManagerEvent> events_;
  std::thread thread_;
};

}  // namespace headrace::detail
