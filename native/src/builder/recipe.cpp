#include "headrace/builder/recipe.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <utility>

#include "headrace/pattern/graph_plan.hpp"

namespace headrace::detail {
namespace {

void require_no_options(const Recipe& recipe) {
  if (!recipe.has_options) return;
  throw std::invalid_argument(
      "options such as workers() hold for the whole graph, but some were set right after stage \"" +
      recipe.ends.back()->name + "\"; set them last, and use parallelism() for one stage");
}

GraphPlan plan_of_recipe(const Recipe& recipe, std::atomic<std::uint64_t>* late_rows) {
  return {recipe.ends,
          {.pattern = recipe.pattern,
           .run = recipe.run,
           .evaluation = evaluation_named(recipe.evaluation),
           .late_rows = late_rows}};
}

template <class Change>
Recipe with_last_stage(Recipe recipe, Change change) {
  Stage last = *recipe.ends.front();
  change(last);
  recipe.ends = {make_stage(std::move(last))};
  return recipe;
}

}  // namespace

Recipe::Recipe(StagePtr last) : ends{std::move(last)} {
  run.pin = "none";  // A library cannot know what else its program runs.
}

Recipe Recipe::then(const char* name, Stage::Kind kind, const Recipe* other) const {
  require_no_options(*this);
  return Recipe(make_stage({name, std::move(kind), other ? beside(*other).ends : ends}));
}

Recipe Recipe::then_stateless(const char* name, Query::Factory make, StagePtr moved_input) const {
  return then(name, StatelessStage{std::move(make), std::move(moved_input)});
}

Recipe Recipe::into(Query::Factory make_sink) const {
  Recipe whole = *this;
  whole.ends = {sink_stage(ends.front(), std::move(make_sink))};
  return whole;
}

Recipe Recipe::beside(const Recipe& other) const {
  require_no_options(*this);
  require_no_options(other);
  Recipe both = *this;
  both.ends.insert(both.ends.end(), other.ends.begin(), other.ends.end());
  return both;
}

Recipe Recipe::named(std::string name) const {
  const auto is_plain = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) {
    throw std::invalid_argument("a stage cannot be named \"" + name +
                                "\"; use ASCII letters, digits and _");
  }
  return with_last_stage(*this, [&](Stage& stage) { stage.name = std::move(name); });
}

Recipe Recipe::with_workers(std::size_t count) const {
  return with_last_stage(*this, [count](Stage& stage) {
    stage.workers = count;
    const auto* stateless = std::get_if<StatelessStage>(&stage.kind);
    if (stateless != nullptr && stateless->moved_input) stage.inputs = {stateless->moved_input};
  });
}

Recipe Recipe::with_copied_sink() const {
  return with_last_stage(*this,
                         [](Stage& stage) { std::get<SinkStage>(stage.kind).is_copied = true; });
}

std::uint64_t Recipe::run_to_end() const {
  std::atomic<std::uint64_t> late_rows{0};
  const GraphPlan plan = plan_of_recipe(*this, &late_rows);
  plan.start().join();
  return late_rows;
}

std::string Recipe::describe() const { return plan_of_recipe(*this, nullptr).plan().describe(); }

Query Recipe::query_for(KeyCoding& keys) const {
  const auto& windows = std::get<WindowStage>(ends.front()->kind);
  Query query;
  query.window = windows.window;
  query.function = windows.function(evaluation_named(evaluation));
  Query::Factory read_times;
  const Stage* stage = ends.front()->inputs.front().get();
  if (const auto* clock = std::get_if<ClockStage>(&stage->kind)) {
    read_times = clock->read_times;
    query.window.lateness = clock->lateness;
    stage = stage->inputs.front().get();
  }
  for (; !stage->inputs.empty(); stage = stage->inputs.front().get()) {
    query.stages.insert(query.stages.begin(),
                        {stage->name, std::get<StatelessStage>(stage->kind).make});
  }
  query.sources = std::get<SourceStage>(stage->kind).count;
  query.source = std::get<SourceStage>(stage->kind).make;
  query.tuple_bytes = std::get<SourceStage>(stage->kind).tuple_bytes;
  keys = windows.key_coding(query.sources, true);
  if (auto& one_pass = query.function.one_pass) {
    one_pass->unpacker = [make = one_pass->unpacker, own = keys.dictionary](Deliveries* /*none*/) {
      return make(own.get());
    };
  }
  if (!read_times && !keys.make_encoder) return query;
  query.labeller = [read_times, encoder = keys.make_encoder] {
    return combine(read_times ? read_times() : nullptr, encoder ? encoder() : nullptr);
  };
  return query;
}

std::function<WindowFunction(Evaluation)> only_function(WindowFunction only, Evaluation way) {
  return [only = std::move(only), way](Evaluation wanted) {
    if (wanted == Evaluation::automatic || wanted == way) return only;
    throw Unsupported(
        way == Evaluation::whole
            ? "this function takes whole windows, and cannot be evaluated incrementally"
            : "this function is incremental, and cannot be given whole windows");
  };
}

}  // namespace headrace::detail
