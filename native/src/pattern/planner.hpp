#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/graph/plan.hpp"
#include "headrace/pattern/query.hpp"
#include "shape.hpp"
#include "steps.hpp"

namespace headrace::detail {

/// A plan whose recipes are indices into `steps`.
struct StepPlan {
  Plan plan;
  std::vector<Step> steps;

  [[nodiscard]] Step& step_at(NodeId node) { return steps[plan[node].recipe]; }

  NodeId add(std::string name, const Step& step) {
    steps.push_back(step);
    const NodeId node = plan.add(std::move(name), steps.size() - 1);
    plan[node].external =
        std::holds_alternative<FeedStep>(step) || std::holds_alternative<SinkStep>(step);
    return node;
  }
};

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
  NodeId sink = 0;
  std::vector<NodeId> feeds;  ///< the stages between the sources and the pattern

  /// The emitter that the input reaches first, if it is not a worker that it reaches.
  [[nodiscard]] std::optional<NodeId> first_emitter() const {
    return emitter ? emitter : replicas.front().front().emitter;
  }
};

/// Adds the nodes of `query` under `shape` to `steps`, each with a thread of its own.
Layout lay_out(StepPlan& steps, const Query& query, const Shape& shape, bool ordered);

/// Rewrites the plan by the transformation levels of `shape`, and chains its light nodes.
void fuse(StepPlan& steps, const Layout& layout, const Shape& shape, bool chain);

}  // namespace headrace::detail
