#include "headrace/pattern/window_plan.hpp"

#include <algorithm>
#include <utility>

#include "emitters.hpp"
#include "headrace/platform/arguments.hpp"
#include "headrace/window/event_clock.hpp"
#include "planner.hpp"

namespace headrace::detail {
namespace {

constexpr long long kMostSources = 256;
constexpr std::size_t kLargestScatteredBlock = std::size_t{1} << 16;

/// How far the arithmetic of any replica can reach beyond a row's time.
Position headroom_for(const WindowSpec& window, const Shape& shape) {
  const auto slides = static_cast<Position>(2 * shape.replicas *
                                            std::max(shape.first_workers, shape.second_workers));
  if (window.slide > (Position{1} << 61) / slides) {
    throw Unsupported("the slide is too long to be multiplied by this many workers in 64 bits");
  }
  return window.length + slides * window.slide;
}

std::size_t block_for(const StepPlan& steps, const Layout& layout, std::size_t batch) {
  const auto emitter = layout.first_emitter();
  if (!emitter || batch == 1) return batch;
  const auto& step = std::get<EmitterStep>(steps.steps[steps.plan[*emitter].recipe]);
  if (!scatters(step)) return batch;
  // An eighth is kept free, or chance would often spill a few rows into a message of their own.
  return std::max(batch, std::min(step.receivers * (batch - batch / 8), kLargestScatteredBlock));
}

}  // namespace

WindowPlan::WindowPlan(Query query, const PatternOptions& pattern, RunOptions run)
    : query_(std::move(query)), run_(std::move(run)) {
  const Shape shape(pattern);
  run_.check();
  query_.window.check();
  require_between("sources", static_cast<long long>(query_.sources), 1, kMostSources);
  if (query_.window.sessions && (shape.farm == Farm::by_window || shape.stages != Stages::one)) {
    throw Unsupported(pattern.pattern + " shares out windows by their bounds, and those of a " +
                      "session follow from all its key's rows; use seq or key_farm");
  }
  if (shape.stages != Stages::one && !query_.function.first) {
    throw Unsupported(pattern.pattern + " computes a window from its parts, and this function " +
                      "cannot be split; use seq, key_farm or win_farm");
  }
  time_headroom_ = headroom_for(query_.window, shape);
  auto steps = std::make_shared<StepPlan>();
  const Layout layout = lay_out(*steps, query_, shape, pattern.ordered);
  source_block_ = pattern.chain ? block_for(*steps, layout, run_.batch) : run_.batch;
  fuse(*steps, layout, shape, pattern.chain);
  steps_ = std::move(steps);
}

const Plan& WindowPlan::plan() const noexcept { return steps_->plan; }

Runner WindowPlan::start() const {
  return {plan(), [this](std::size_t recipe) { return make_node(recipe); }, run_};
}

NodePtr WindowPlan::make_node(std::size_t recipe) const {
  const Step& step = steps_->steps[recipe];
  if (const auto* feed = std::get_if<FeedStep>(&step)) {
    return make_feed(feed->source, feed->stages_before);
  }
  if (const auto* emitter = std::get_if<EmitterStep>(&step))
    return make_emitter(*emitter, run_.batch);
  if (const auto* worker = std::get_if<WorkerStep>(&step)) {
    return (query_.function.*worker->part)(worker->task);
  }
  if (const auto* collector = std::get_if<CollectorStep>(&step)) {
    if (!collector->orders) return std::make_unique<Node>();
    // Time windows can be empty, so which one comes next is not known beforehand.
    if (query_.window.axis == Axis::time) return make_time_sorter();
    return make_sequencer(collector->sequence, query_.window.partial);
  }
  return query_.sink();
}

NodePtr WindowPlan::make_feed(std::size_t source, std::size_t stages_before) const {
  NodePtr node = stages_before == 0 ? query_.source(source, source_block_)
                                    : query_.stages[stages_before - 1].make();
  if (stages_before < query_.stages.size()) return node;
  if (query_.labeller) node = combine(std::move(node), query_.labeller());
  if (query_.window.axis == Axis::rows) return node;
  return combine(std::move(node), make_event_clock(query_.window.windows(), query_.window.lateness,
                                                   time_headroom_, *query_.late_rows));
}

}  // namespace headrace::detail
