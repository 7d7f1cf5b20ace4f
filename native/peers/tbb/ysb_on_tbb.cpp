// The query of ysb as a oneTBB flow graph, between the engine's sources and sinks.

#include <algorithm>
#include <string>
#include <utility>

#include "headrace/platform/arguments.hpp"
#include "runtime.hpp"
#include "tbb/batch_filler.hpp"
#include "tbb/graph_feed.hpp"
#include "trial/graph_driver.hpp"
#include "trial/peer_export.hpp"
#include "ysb/query.hpp"

namespace headrace::detail {
namespace {

/// A trial's settings, checked.
struct TrialSetup {
  explicit TrialSetup(const Settings& settings)
      : window(ysb_window(settings)), sources(settings.sources()), threads(settings.workers()) {
    // The engine's plan checks all that the two runtimes share.
    workload_of(settings).plan(settings);
    if (const std::string pattern = settings.pattern().pattern; pattern != "key_farm") {
      throw Unsupported("runtime=tbb has no " + pattern + "; use pattern=key_farm");
    }
    if (window.axis != Axis::time || window.slide != window.length || window.lateness != 0) {
      throw Unsupported(
          "runtime=tbb has only tumbling time windows without lateness; give window.length as a "
          "time, and no other key of window");
    }
    if (sources > threads) {
      throw Unsupported("under runtime=tbb each source is one of the workers; give workers=" +
                        std::to_string(sources) + " or more");
    }
  }

  /// Recipe `2 * i` is the source `i` with its graph, and the next is its sink.
  [[nodiscard]] Plan sources_plan() const {
    Plan plan;
    for (std::size_t source = 0; source < sources; ++source) {
      const std::string number = sources > 1 ? std::to_string(source) : "";
      const NodeId feed = plan.add("source" + number + "+flow_graph", 2 * source);
      const NodeId sink = plan.add("sink" + number, (2 * source) + 1);
      plan.pipeline({Block::of(feed), Block::of(sink)});
      plan.fuse_into_senders(sink);
    }
    return plan;
  }

  WindowSpec window;
  std::size_t sources;
  std::size_t threads;
};

Plan plan_on_tbb(const Settings& settings) {
  const TrialSetup setup(settings);
  Plan plan = setup.sources_plan();
  for (std::size_t thread = setup.sources; thread < setup.threads; ++thread) {
    plan.add("tbb" + std::to_string(thread), 0);
  }
  return plan;
}

Report run_on_tbb(const Settings& settings, const Columns& columns) {
  if (!columns.empty()) throw std::invalid_argument("ysb generates its own input");
  const TrialSetup setup(settings);
  const AdTraffic traffic(settings);
  const CampaignTable table(traffic.ads);
  const RunOptions options = settings.run();
  const std::vector<int> cpus = options.cpus_in_pinning_order();
  const bool pinned = options.pin != "none" && setup.threads <= cpus.size();
  const auto make_pool = peer_export<TbbPoolMaker>(settings, "headrace_tbb_pool");
  const auto pool = make_pool({.table = &table,
                               .campaigns = traffic.campaigns,
                               .batch = options.batch,
                               .sources = setup.sources,
                               .threads = setup.threads,
                               .cpus = cpus,
                               .pinned = pinned});
  const bool fills_batches = WorkloadKeys(settings, "ysb").flag("full_batches");
  WindowMerger merger(setup.sources, traffic.campaigns);

  WindowWork work{.query = {}, .lap = lap_of(traffic)};
  work.query.window = setup.window;
  work.query.sources = setup.sources;
  const auto start = [&](const Terminals& terminals, const WindowInput& input) {
    const auto make_node = [&, terminals,
                            windows = input.window.windows()](std::size_t recipe) -> NodePtr {
      const std::size_t index = recipe / 2;
      if (recipe % 2 == 1) return terminals.sink(index, input.take_results);
      NodePtr source =
          combine(terminals.source(index, options.batch),
                  fills_batches ? std::make_unique<BatchFiller>(options.batch) : nullptr);
      return std::make_unique<GraphFeed>(std::move(source), index, windows, *pool, merger);
    };
    RunOptions run = terminals.run;
    if (!pinned) run.pin = "none";
    return Runner(setup.sources_plan(), make_node, run);
  };
  work.peer = [&](const WindowInput& input) {
    const TimedGraph graph{
        .sources = input.sources,
        .window = input.window,
        .sinks = input.sources.size(),
        .other_threads = setup.threads - setup.sources,
        .start = [&](const Terminals& terminals) { return start(terminals, input); }};
    return std::make_unique<GraphDriver>(graph, settings);
  };
  Report report = run_and_check(std::move(work), settings, check_of_view_counts(),
                                [](KeyId key) { return key; });
  // The trial sees only the messages of its own allocators.
  for (const char* column : {"allocations", "remote_frees", "held_bytes"}) {
    report.columns[column] = {};
  }
  return report;
}

Workload workload_on_tbb(const Settings& settings) {
  if (const auto name = settings.get<std::string>("workload", "sum"); name != "ysb") {
    throw Unsupported("runtime=tbb has no " + name + "; use workload=ysb");
  }
  return {plan_on_tbb, run_on_tbb};
}

}  // namespace

HEADRACE_RUNTIME(tbb) {
  part.description = "oneTBB's flow graph, for ysb.";
  part.ignored_keys = {"chain", "evaluation"};
  part.workload_for = workload_on_tbb;
}

}  // namespace headrace::detail
