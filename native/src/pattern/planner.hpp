#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "headrace/graph/plan.hpp"
#include "headrace/pattern/graph_plan.hpp"
#include "shape.hpp"
#include "stage_facts.hpp"
#include "steps.hpp"

namespace headrace::detail {

/// A plan whose recipes are indices into `steps`.
struct StepPlan {
  Plan plan;
  std::vector<Step> steps;
  std::deque<WindowFunction> functions;  ///< to which the workers' steps point
  std::size_t sinks = 0;

  [[nodiscard]] Step& step_at(NodeId node) { return steps[plan[node].recipe]; }

  NodeId add(std::string name, Step step) {
    steps.push_back(std::move(step));
    return plan.add(std::move(name), steps.size() - 1);
  }
};

/// The name of one of `count` nodes of a kind.
inline std::string numbered(const std::string& name, std::size_t index, std::size_t count) {
  if (count == 1) return name;
  const bool ends_in_digit = name.back() >= '0' && name.back() <= '9';
  return name + (ends_in_digit ? "." : "") + std::to_string(index);
}

/// One stage of a pattern: a lone worker, or a farm of workers between an emitter and a collector.
struct StageNodes {
  std::optional<NodeId> emitter;
  std::vector<NodeId> workers;
  std::optional<NodeId> collector;

  [[nodiscard]] NodeId entry() const { return emitter.value_or(workers.front()); }
  [[nodiscard]] NodeId exit() const { return collector.value_or(workers.front()); }
};

/// Where the parts of a pattern are in its plan, before any fusion.
struct Layout {
  std::optional<NodeId> emitter;                  ///< of the outer farm
  std::vector<std::vector<StageNodes>> replicas;  ///< the stages of each; one if there is no farm
  std::optional<NodeId> collector;                ///< of the outer farm

  /// The emitter that the input reaches first, if it is not a worker that it reaches.
  [[nodiscard]] std::optional<NodeId> first_emitter() const {
    return emitter ? emitter : replicas.front().front().emitter;
  }

  [[nodiscard]] NodeId entry() const { return emitter.value_or(replicas.front().front().entry()); }

  /// Fusion leaves this node as it is.
  [[nodiscard]] NodeId exit() const { return collector.value_or(replicas.front().back().exit()); }
};

/// The windows of one stage of a graph, and how they are to be computed.
struct PatternTask {
  WindowTask task;
  const WindowFunction& function;
  Shape shape;
  bool ordered;
  std::string prefix;  ///< of its nodes' names
};

/// The task of a first stage that computes the panes of `task`'s windows.
WindowTask panes_of(WindowTask task);

/// Adds the nodes of a pattern to `steps`, each with a thread of its own.
Layout lay_out(StepPlan& steps, const PatternTask& pattern);

/// Rewrites a pattern that has its inputs by the transformation levels of `shape`, and chains its
/// light nodes.
void fuse(StepPlan& steps, const Layout& layout, const Shape& shape, bool chain);

/// Puts an emitter on its senders' threads, if it is to be chained or they are several.
void place_emitter(Plan& plan, NodeId emitter, bool chain);

/// Lays out and fuses each stage in turn.
StepPlan lay_out_graph(const std::vector<StageFacts>& stages, const GraphSettings& settings);

}  // namespace headrace::detail
