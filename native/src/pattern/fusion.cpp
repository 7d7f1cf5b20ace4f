// The transformations of Mencagli et al. (2019), section V-B, and chaining, as rewrites of a plan.

#include "planner.hpp"

namespace headrace::detail {
namespace {

/// Each first worker gets its own emitter and each second worker its own collector.
void make_all_to_all(StepPlan& steps, NodeId collector, NodeId emitter) {
  Plan& plan = steps.plan;
  const CollectorStep original = std::get<CollectorStep>(steps.step_at(collector));
  // The two swap places, so that the emitter follows the senders and the collector leads the rest.
  std::swap(plan[collector].name, plan[emitter].name);
  std::swap(plan[collector].recipe, plan[emitter].recipe);
  for (const NodeId copy : plan.fuse_into_receivers(emitter)) {
    // A worker gets only the parts of its own windows, so its collector awaits no others.
    const NodeId worker = plan[copy].outputs.front().to;
    CollectorStep own = original;
    own.sequence.windows = std::get<WorkerStep>(steps.step_at(worker)).task.windows;
    steps.steps.emplace_back(own);
    plan[copy].recipe = steps.steps.size() - 1;
  }
  plan.fuse_into_senders(collector);
}

void fuse_stages(StepPlan& steps, const StageNodes& first, const StageNodes& second, int level) {
  if (level == 2 && first.collector && second.emitter) {
    make_all_to_all(steps, *first.collector, *second.emitter);
  } else if (level > 0) {
    steps.plan.fuse_into_senders(second.entry());
  }
}

void chain_light_nodes(Plan& plan, const Layout& layout) {
  // Copies of a worker, unlike those of an emitter, would each see only a part of a window.
  const bool sequential = !layout.emitter && layout.replicas.front().size() == 1;
  if (sequential) plan.fuse_if_senders_share_a_thread(layout.entry());
  if (layout.collector && plan[*layout.collector].inputs.size() == 1) {
    plan.fuse_into_senders(*layout.collector);
  }
}

}  // namespace

void place_emitter(Plan& plan, NodeId emitter, bool chain) {
  // One emitter for several senders would undo their parallelism.
  if (chain || plan[emitter].inputs.size() > 1) plan.fuse_into_senders(emitter);
}

void fuse(StepPlan& steps, const Layout& layout, const Shape& shape, bool chain) {
  for (const std::vector<StageNodes>& stages : layout.replicas) {
    if (stages.size() == 2) fuse_stages(steps, stages[0], stages[1], shape.stage_fusion);
    const auto& last_collector = stages.back().collector;
    if (shape.farm_fusion > 0 && last_collector) steps.plan.bypass(*last_collector);
  }
  if (const auto emitter = layout.first_emitter()) place_emitter(steps.plan, *emitter, chain);
  if (chain) chain_light_nodes(steps.plan, layout);
  // This comes last, since chaining may have given every source its own outer emitter.
  for (const std::vector<StageNodes>& stages : layout.replicas) {
    const auto& first_emitter = stages.front().emitter;
    if (shape.farm_fusion == 2 && first_emitter) steps.plan.fuse_into_senders(*first_emitter);
  }
}

}  // namespace headrace::detail
