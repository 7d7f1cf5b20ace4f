#include "trial/stream_trial.hpp"

#include <utility>

#include "headrace/platform/arguments.hpp"
#include "trial/timed_run.hpp"

namespace headrace::detail {

StreamGraph::StreamGraph(const Settings& settings) {
  settings.run().check();
  [[maybe_unused]] const Schedule checked(settings);
}

NodeId StreamGraph::add_recipe(std::string name, Recipe recipe) {
  recipes_.push_back(std::move(recipe));
  return plan.add(std::move(name), recipes_.size() - 1);
}

NodeId StreamGraph::add_source(std::size_t block) {
  const NodeId node = add_recipe(
      "source", [block](const Terminals& terminals) { return terminals.source(0, block); });
  plan[node].external = true;
  return node;
}

NodeId StreamGraph::add(std::string name, std::function<NodePtr()> make) {
  return add_recipe(std::move(name),
                    [make = std::move(make)](const Terminals& /*terminals*/) { return make(); });
}

NodeId StreamGraph::add_sink(std::string name, ResultTaker take) {
  return add_recipe(std::move(name),
                    [index = sinks_++, take = std::move(take)](const Terminals& terminals) {
                      return terminals.sink(index, take);
                    });
}

StreamTrial::StreamTrial(const StreamGraph& graph, Lap lap, const Settings& settings) {
  lap.nanos_per_tick = settings.get("tick_ns", lap.nanos_per_tick);
  lap.check();
  const Schedule schedule(settings);
  if (schedule.pace.speedup && lap.times.empty()) {
    throw Unsupported("rate=replay follows the input's own times, and this input has none");
  }
  const auto start = [&](const Terminals& terminals) {
    const auto make = [&graph, terminals](std::size_t recipe) {
      return graph.recipes_[recipe](terminals);
    };
    return Runner(graph.plan, make, terminals.run);
  };
  GraphDriver driver({.sources = {&lap, 1}, .sinks = graph.sinks_, .start = start}, settings);
  const auto period = static_cast<double>(schedule.tuples ? lap.rows() : 1);
  TimedRun timed = run_schedule(driver, schedule, {.period = period});
  tuples_sent_ = driver.stop().tuples_of_source.front();
  report_ = std::move(timed.report);
  flaw_ = std::move(timed.flaw);
  if (timed.phase.tuples_sent() == 0) {
    flaw_ = "no tuple was due before the trial ended; raise rate or duration";
  }
}

Report StreamTrial::report(const std::string& fault) const {
  Report report = report_;
  report.set_verdict(fault.empty() ? flaw_ : "wrong result: " + fault);
  return report;
}

}  // namespace headrace::detail
