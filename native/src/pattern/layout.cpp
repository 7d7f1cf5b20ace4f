// The patterns of Mencagli et al. (2019), sections IV and V-A, as plans.

#include <algorithm>
#include <numeric>

#include "planner.hpp"

namespace headrace::detail {
namespace {

/// The order of the results of `windows`: their last positions.
Sequence results_of(const Windows& windows) {
  const Position slide = windows.slide();
  return {.windows = windows.reshaped(slide, slide, windows.length() - slide), .step = slide};
}

Block block_of(const std::vector<StageNodes>& stages) {
  return {.entries = {stages.front().entry()}, .exits = {stages.back().exit()}};
}

class LayoutBuilder {
 public:
  LayoutBuilder(StepPlan& steps, const PatternTask& pattern)
      : steps_(steps), pattern_(pattern), function_(pattern.function), shape_(pattern.shape) {}

  Layout build() {
    shape_.farm == Farm::none ? add_replica(pattern_.task, "") : add_outer_farm(pattern_.task);
    return layout_;
  }

 private:
  [[nodiscard]] CollectorStep collector_of(bool orders, const Sequence& sequence) const {
    return {.orders = orders, .sequence = sequence, .emits_partial = pattern_.task.emits_partial};
  }

  /// Every route but that by key reads the rows' positions, so from there on they have them.
  NodeId add_emitter(const std::string& name, Route route, std::size_t receivers,
                     WindowTask& task) {
    const bool numbers_rows = route != Route::by_key && !task.rows_have_positions;
    task.rows_have_positions = task.rows_have_positions || numbers_rows;
    return steps_.add(name, EmitterStep{route, receivers, task.windows, numbers_rows});
  }

  Block add_outer_farm(WindowTask task) {
    const bool by_key = shape_.farm == Farm::by_key;
    const std::size_t count = shape_.replicas;
    const NodeId emitter = add_emitter(pattern_.prefix + "emitter",
                                       by_key ? Route::by_key : Route::by_window, count, task);
    std::vector<Block> replicas;
    for (std::size_t replica = 0; replica < count; ++replica) {
      WindowTask own = task;
      if (by_key) {
        own.key_replica = static_cast<KeyId>(replica);
        own.key_replicas = static_cast<KeyId>(count);
      } else {
        own.windows = task.windows.share(replica, count);
      }
      replicas.push_back(add_replica(own, numbered(pattern_.prefix + "worker", replica, count)));
    }
    // A key's results all come from one replica of a key farm, whose own collector orders them,
    // unless the first transformation level takes that away.
    const bool mixed =
        (!by_key && count > 1) || (shape_.farm_fusion > 0 && shape_.second_workers > 1);
    const NodeId collector =
        steps_.add(pattern_.prefix + "collector",
                   collector_of(pattern_.ordered && mixed, results_of(task.windows)));
    layout_.emitter = emitter;
    layout_.collector = collector;
    return steps_.plan.farm(emitter, replicas, collector);
  }

  Block add_replica(const WindowTask& task, const std::string& name) {
    std::vector<StageNodes> stages;
    const std::string prefix = name.empty() ? pattern_.prefix : name + ".";
    if (shape_.stages == Stages::one) {
      stages = {add_lone_worker(name.empty() ? prefix + "worker" : name, &function_.single, task)};
    } else if (shape_.stages == Stages::panes) {
      stages = add_pane_stages(task, prefix);
    } else {
      stages = add_map_reduce_stages(task, prefix);
    }
    if (stages.size() == 2) {
      steps_.plan.pipeline({Block::of(stages[0].exit()), Block::of(stages[1].entry())});
    }
    return block_of(layout_.replicas.emplace_back(stages));
  }

  std::vector<StageNodes> add_pane_stages(const WindowTask& task, const std::string& prefix) {
    const WindowTask panes = panes_of(first_stage_of(task));
    StageNodes first =
        add_window_farm(prefix + "pane", &function_.first, panes, shape_.first_workers,
                        collector_of(true, {task.windows, panes.windows.length()}));
    return {std::move(first), add_second_stage(prefix + "window", task, task.windows, 1)};
  }

  std::vector<StageNodes> add_map_reduce_stages(const WindowTask& task, const std::string& prefix) {
    const Windows& windows = task.windows;
    const bool by_count = windows.axis() == Axis::rows;
    // A reducer of count windows counts its partials, so each mapper in use needs a row of every
    // window. Under time windows it waits for the watermark instead.
    const std::size_t count = shape_.first_workers;
    const Position mappers =
        by_count ? std::min(static_cast<Position>(count), windows.length()) : 1;
    const Windows partials =
        windows.reshaped(1, windows.slide(), windows.length() - 1).scaled(mappers);

    WindowTask map = first_stage_of(task);
    StageNodes first;
    if (count == 1) {
      first = add_lone_worker(prefix + "map", &function_.first, map);
    } else {
      first.emitter = add_emitter(prefix + "map_emitter", Route::round_robin,
                                  by_count ? static_cast<std::size_t>(mappers) : count, map);
      map.mappers = mappers;
      for (std::size_t mapper = 0; mapper < count; ++mapper) {
        map.mapper = static_cast<Position>(mapper);
        first.workers.push_back(
            steps_.add(numbered(prefix + "map", mapper, count), WorkerStep{&function_.first, map}));
      }
      close_farm(first, prefix + "map", collector_of(true, {partials, 1}));
    }
    return {std::move(first), add_second_stage(prefix + "reduce", task, partials, mappers)};
  }

  static WindowTask first_stage_of(WindowTask task) {
    task.key_replica = 0;
    task.key_replicas = 1;
    return task;
  }

  /// `inputs` are the task's windows, as they lie among the first stage's results.
  StageNodes add_second_stage(const std::string& name, WindowTask task, const Windows& inputs,
                              Position mappers) {
    const CollectorStep collector = collector_of(pattern_.ordered, results_of(task.windows));
    task.windows = inputs;
    task.merged_mappers = mappers;
    task.rows_have_positions = task.rows_in_order = true;
    return add_window_farm(name, &function_.second, task, shape_.second_workers, collector);
  }

  StageNodes add_lone_worker(const std::string& name, const OperatorFactory* part,
                             const WindowTask& task) {
    return {.emitter = {}, .workers = {steps_.add(name, WorkerStep{part, task})}, .collector = {}};
  }

  StageNodes add_window_farm(const std::string& name, const OperatorFactory* part, WindowTask task,
                             std::size_t count, const CollectorStep& collector) {
    if (count == 1) return add_lone_worker(name, part, task);
    StageNodes stage;
    stage.emitter = add_emitter(name + "_emitter", Route::by_window, count, task);
    for (std::size_t replica = 0; replica < count; ++replica) {
      WindowTask own = task;
      own.windows = task.windows.share(replica, count);
      stage.workers.push_back(steps_.add(numbered(name, replica, count), WorkerStep{part, own}));
    }
    close_farm(stage, name, collector);
    return stage;
  }

  void close_farm(StageNodes& stage, const std::string& name, const CollectorStep& collector) {
    stage.collector = steps_.add(name + "_collector", collector);
    steps_.plan.pipeline({Block::of(stage.entry()),
                          {.entries = stage.workers, .exits = stage.workers},
                          Block::of(stage.exit())});
  }

  StepPlan& steps_;
  const PatternTask& pattern_;
  const WindowFunction& function_;
  const Shape& shape_;
  Layout layout_;
};

}  // namespace

WindowTask panes_of(WindowTask task) {
  const Windows whole = task.windows;
  const Position pane = std::gcd(whole.length(), whole.slide());
  task.windows = whole.reshaped(pane, pane);
  if (whole.slide() > whole.length()) task.within = whole;
  return task;
}

Layout lay_out(StepPlan& steps, const PatternTask& pattern) {
  return LayoutBuilder(steps, pattern).build();
}

}  // namespace headrace::detail
