#include "headrace/pattern/graph_plan.hpp"

#include <algorithm>
#include <utility>

#include "emitters.hpp"
#include "planner.hpp"

namespace headrace::detail {
namespace {

NodePtr make_collector(const CollectorStep& step) {
  if (!step.orders) return std::make_unique<Node>();
  // Time windows can be empty, so which one comes next is not known beforehand.
  if (step.sequence.windows.axis() == Axis::time) return make_time_sorter();
  return make_sequencer(step.sequence, step.emits_partial);
}

NodePtr make_node_of(const Step& step, std::size_t batch) {
  if (const auto* source = std::get_if<SourceStep>(&step)) {
    return source->stage->make(source->index, source->block);
  }
  if (const auto* plain = std::get_if<PlainStep>(&step)) {
    NodePtr node = plain->make ? plain->make() : nullptr;
    return node != nullptr ? std::move(node) : std::make_unique<Node>();
  }
  if (const auto* emitter = std::get_if<EmitterStep>(&step)) return make_emitter(*emitter, batch);
  if (const auto* worker = std::get_if<WorkerStep>(&step)) return (*worker->make)(worker->task);
  if (const auto* collector = std::get_if<CollectorStep>(&step)) return make_collector(*collector);
  return make_splitter();
}

const WindowSpec* windows_of(const StageFacts& facts) {
  if (const auto* windows = facts.as<WindowStage>()) return &windows->window;
  const auto* keyed = facts.as<KeyedStage>();
  const bool has_windows = keyed && keyed->join && keyed->join->kind == JoinSpec::Kind::window;
  return has_windows ? &keyed->join->window : nullptr;
}

}  // namespace

GraphPlan::GraphPlan(std::vector<StagePtr> sinks, const GraphSettings& settings)
    : sinks_(std::move(sinks)), run_(settings.run) {
  run_.check();
  const std::vector<StageFacts> stages = examine_stages(sinks_);
  steps_ = std::make_shared<StepPlan>(lay_out_graph(stages, settings));
  for (const StageFacts& facts : stages) {
    if (const WindowSpec* windows = windows_of(facts)) {
      windows_.emplace_back(*windows).lateness = facts.lateness;
    }
    has_clock_ = has_clock_ || facts.as<ClockStage>() != nullptr;
    if (unordered_stage_.empty() && facts.sees_order() &&
        !stages[facts.inputs.front()].is_one_sequence) {
      unordered_stage_ = facts.label;
    }
  }
}

const Plan& GraphPlan::plan() const noexcept { return steps_->plan; }

std::size_t GraphPlan::sinks() const noexcept { return steps_->sinks; }

Runner GraphPlan::start() const {
  const auto make_node = [this](std::size_t recipe) {
    return make_node_of(steps_->steps[recipe], run_.batch);
  };
  return {plan(), make_node, run_};
}

}  // namespace headrace::detail
