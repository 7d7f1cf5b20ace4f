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

std::string numbered(const std::string& name, std::size_t index, std::size_t count) {
  return count > 1 ? name + std::to_string(index) : name;
}

Block block_of(const std::vector<StageNodes>& stages) {
  return {.entries = {stages.front().entry()}, .exits = {stages.back().exit()}};
}

class LayoutBuilder {
 public:
  LayoutBuilder(StepPlan& steps, const Query& query, const Shape& shape, bool ordered)
      : steps_(steps), query_(query), shape_(shape), ordered_(ordered) {}

  Layout build() {
    const Block feeds = add_feeds();
    WindowTask task(query_.window.windows());
    task.rows_have_positions = query_.window.axis == Axis::time;
    task.rows_in_order =
        query_.window.axis == Axis::rows || (query_.window.lateness == 0 && query_.sources == 1);
    task.emits_partial = query_.window.partial;
    const Block pattern = shape_.farm == Farm::none ? add_replica(task, "") : add_outer_farm(task);
    layout_.sink = steps_.add("sink", SinkStep{});
    steps_.plan.pipeline({feeds, pattern, Block::of(layout_.sink)});
    return layout_;
  }

 private:
  Block add_feeds() {
    std::vector<Block> feeds;
    for (std::size_t source = 0; source < query_.sources; ++source) {
      std::vector<Block> chain;
      for (std::size_t stage = 0; stage <= query_.stages.size(); ++stage) {
        const std::string name = stage == 0 ? "source" : query_.stages[stage - 1].name;
        const NodeId node =
            steps_.add(numbered(name, source, query_.sources), FeedStep{source, stage});
        if (stage > 0) layout_.feeds.push_back(node);
        chain.push_back(Block::of(node));
      }
      feeds.push_back(steps_.plan.pipeline(chain));
    }
    return Block::parallel(feeds);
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
    const NodeId emitter =
        add_emitter("emitter", by_key ? Route::by_key : Route::by_window, count, task);
    std::vector<Block> replicas;
    for (std::size_t replica = 0; replica < count; ++replica) {
      WindowTask own = task;
      if (by_key) {
        own.key_replica = static_cast<KeyId>(replica);
        own.key_replicas = static_cast<KeyId>(count);
      } else {
        own.windows = task.windows.share(replica, count);
      }
      replicas.push_back(add_replica(own, numbered("worker", replica, count)));
    }
    // A key's results all come from one replica of a key farm, whose own collector orders them,
    // unless the first transformation level takes that away.
    const bool mixed =
        (!by_key && count > 1) || (shape_.farm_fusion > 0 && shape_.second_workers > 1);
    const NodeId collector =
        steps_.add("collector", CollectorStep{ordered_ && mixed, results_of(task.windows)});
    layout_.emitter = emitter;
    layout_.collector = collector;
    return steps_.plan.farm(emitter, replicas, collector);
  }

  Block add_replica(const WindowTask& task, const std::string& name) {
    std::vector<StageNodes> stages;
    const std::string prefix = name.empty() ? "" : name + ".";
    if (shape_.stages == Stages::one) {
      stages = {add_lone_worker(name.empty() ? "worker" : name, &WindowFunction::single, task)};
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
    const Position pane = std::gcd(task.windows.length(), task.windows.slide());
    WindowTask panes = first_stage_of(task);
    panes.windows = task.windows.reshaped(pane, pane);
    if (task.windows.slide() > task.windows.length()) panes.within = task.windows;
    StageNodes first = add_window_farm(prefix + "pane", &WindowFunction::first, panes,
                                       shape_.first_workers, {true, {task.windows, pane}});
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
      first = add_lone_worker(prefix + "map", &WindowFunction::first, map);
    } else {
      first.emitter = add_emitter(prefix + "map_emitter", Route::round_robin,
                                  by_count ? static_cast<std::size_t>(mappers) : count, map);
      map.mappers = mappers;
      for (std::size_t mapper = 0; mapper < count; ++mapper) {
        map.mapper = static_cast<Position>(mapper);
        first.workers.push_back(steps_.add(numbered(prefix + "map", mapper, count),
                                           WorkerStep{&WindowFunction::first, map}));
      }
      close_farm(first, prefix + "map", {true, {partials, 1}});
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
    const CollectorStep collector{ordered_, results_of(task.windows)};
    task.windows = inputs;
    task.merged_mappers = mappers;
    task.rows_have_positions = task.rows_in_order = true;
    return add_window_farm(name, &WindowFunction::second, task, shape_.second_workers, collector);
  }

  StageNodes add_lone_worker(const std::string& name, OperatorFactory WindowFunction::* part,
                             const WindowTask& task) {
    return {.emitter = {}, .workers = {steps_.add(name, WorkerStep{part, task})}, .collector = {}};
  }

  StageNodes add_window_farm(const std::string& name, OperatorFactory WindowFunction::* part,
                             WindowTask task, std::size_t count, const CollectorStep& collector) {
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
  const Query& query_;
  const Shape& shape_;
  bool ordered_;
  Layout layout_;
};

}  // namespace

Layout lay_out(StepPlan& steps, const Query& query, const Shape& shape, bool ordered) {
  return LayoutBuilder(steps, query, shape, ordered).build();
}

}  // namespace headrace::detail
