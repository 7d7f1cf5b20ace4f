#include "headrace/pattern/window_plan.hpp"

#include <utility>

namespace headrace::detail {
namespace {

StagePtr graph_of(const Query& query) {
  StagePtr last = source_stage(query.sources, query.source, query.tuple_bytes);
  for (const Query::Stage& stage : query.stages) {
    last = make_stage({stage.name, StatelessStage{stage.make}, {last}});
  }
  WindowStage windows{.window = query.window};
  windows.function = [function = query.function](Evaluation /*chosen*/) { return function; };
  if (query.window.axis == Axis::time) {
    last = make_stage({"event_time", ClockStage{query.labeller, query.window.lateness}, {last}});
  } else {
    windows.code_keys = [labeller = query.labeller](bool /*is_shared*/, bool /*is_exclusive*/) {
      return KeyCoding{.dictionary = nullptr, .make_encoder = labeller};
    };
  }
  last = make_stage({"window", std::move(windows), {last}});
  return query.sink_copies ? copied_sink_stage(last, query.sink_copies)
                           : sink_stage(last, query.sink);
}

}  // namespace

WindowPlan::WindowPlan(const Query& query, const PatternOptions& pattern, const RunOptions& run)
    : GraphPlan(
          {graph_of(query)},
          {.pattern = pattern, .run = run, .late_rows = query.late_rows, .aligns_sources = false}) {
}

}  // namespace headrace::detail
