#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "planner.hpp"

namespace headrace::detail {

/// The nodes from which a stage's rows leave. Each has one receiver, unless it is a split.
using Exits = std::vector<NodeId>;

NodePtr make_key_remover(bool keeps_positions);

/// Makes the batches bear `type`, so that their receiver knows which of its inputs they are.
NodePtr make_type_marker(const TupleType* type);

/// A plan in the making, and the ways to add nodes to it.
class Wiring {
 public:
  explicit Wiring(const GraphSettings& settings) : settings_(settings) {}

  /// A node after each of `input`, on its thread. One without a name is a detail of its stage.
  Exits follow(Exits input, const Step& step, const std::string& name = "");

  NodeId add_after(NodeId sender, const std::string& name, Step step, bool chains);

  /// One node after all of `input`.
  NodeId gather(const Exits& input, const std::string& name, Query::Factory make, bool chains);

  /// Its workers have no collector: the next stage takes from them all.
  Exits add_farm(const std::string& prefix, const std::vector<Exits>& inputs,
                 const EmitterStep& emitter, const std::function<NodePtr(std::size_t)>& make);

  void connect(const Exits& senders, const Exits& receivers);

  /// Borrows a stage's factory, whose function may be costly to copy.
  [[nodiscard]] Query::Factory wrapped(const Query::Factory& make) const;
  [[nodiscard]] Query::Factory wrapped_copy(Query::Factory make) const;

  /// The last step, once all nodes are there.
  StepPlan finish();

  Plan& plan() noexcept { return steps.plan; }
  [[nodiscard]] std::size_t batch() const noexcept { return settings_.run.batch; }

  StepPlan steps;

 private:
  void share_allocators_in_splits();
  void fit_blocks_to_emitters();

  const GraphSettings& settings_;
};

}  // namespace headrace::detail
