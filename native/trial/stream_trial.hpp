#pragma once

// Trials of workloads that have a graph of their own, and no windows.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "headrace/graph/plan.hpp"
#include "trial/graph_driver.hpp"
#include "trial/report.hpp"

namespace headrace::detail {

/// A plan with one timed source, and what to make at each of its nodes.
class StreamGraph {
 public:
  /// Checks `settings` as a trial would.
  explicit StreamGraph(const Settings& settings);

  /// It sends at most `block` tuples at once.
  NodeId add_source(std::size_t block);
  NodeId add(std::string name, std::function<NodePtr()> make);

  /// Every path must end in a sink. Each row that reaches one counts as a result.
  NodeId add_sink(std::string name, ResultTaker take);

  Plan plan;

 private:
  friend class StreamTrial;
  using Recipe = std::function<NodePtr(const Terminals&)>;

  NodeId add_recipe(std::string name, Recipe recipe);

  std::vector<Recipe> recipes_;
  std::size_t sinks_ = 0;
};

/// A run of a graph on a lap, by the schedule in the settings. Its threads have ended.
class StreamTrial {
 public:
  StreamTrial(const StreamGraph& graph, Lap lap, const Settings& settings);

  /// All that the source sent, timed or not: the lap from its first row on, over and over.
  [[nodiscard]] std::uint64_t tuples_sent() const noexcept { return tuples_sent_; }

  /// `fault` says how the results differ from the reference; empty if they do not.
  [[nodiscard]] Report report(const std::string& fault) const;

 private:
  Report report_;
  std::string flaw_;
  std::uint64_t tuples_sent_ = 0;
};

}  // namespace headrace::detail
