#include "manager.hpp"

#include <algorithm>
#include <utility>

#include "headrace/meter/usage.hpp"
#include "headrace/platform/topology.hpp"

namespace headrace::detail {
namespace {

constexpr Nanos kLongestBetweenPolls = 100 * kMillisecond;

/// A program may run for ever.
constexpr std::size_t kMostEvents = 100'000;

BlockingCosts costs_for(const ManagerOptions& options, const std::vector<int>& cpus) {
  if (options.costs) return *options.costs;
  static const BlockingCosts measured = measure_blocking_costs(cpus);
  return measured;
}

}  // namespace

Manager::Manager(ManagedGraph graph, const ManagerOptions& options, std::vector<int> cpus)
    : graph_(std::move(graph)),
      interval_(options.interval),
      cpus_(std::move(cpus)),
      cores_(usable_cores(cpus_.size())),
      planner_(graph_.nodes.size(), graph_.ends, options.limits, costs_for(options, cpus_)),
      energy_(options.sysfs),
      thread_([this] { run(); }) {}

Manager::~Manager() {
  stopped_.set();
  thread_.join();
}

std::vector<ManagerEvent> Manager::events() const {
  const std::scoped_lock lock(mutex_);
  return events_;
}

void Manager::run() {
  confine_this_thread(cpus_);
  energy_.start();
  const Nanos between_polls = energy_.integration_period().value_or(kLongestBetweenPolls);
  for (Totals earlier = totals();;) {
    for (const Nanos end = earlier.time + interval_; now() < end; energy_.poll()) {
      if (stopped_.wait_until(std::min(end, now() + between_polls))) return;
    }
    Totals later = totals();
    const ManagerReadings readings = readings_between(earlier, later);
    const std::vector<ModeDecision> decisions = planner_.decide(readings);
    if (!decisions.empty()) set_modes();
    const std::scoped_lock lock(mutex_);
    for (const auto [kind, channel] : decisions) {
      if (events_.size() == kMostEvents) break;
      events_.push_back({.time = later.time,
                         .kind = kind,
                         .sender = graph_.nodes[graph_.ends[channel].sender].name,
                         .receiver = graph_.nodes[graph_.ends[channel].receiver].name,
                         .throughput = readings.throughput,
                         .watts = readings.watts});
    }
    earlier = std::move(later);
  }
}

Manager::Totals Manager::totals() const {
  const Usage usage = Usage::so_far();
  Totals totals{.time = now(), .cpu = usage.user + usage.system, .rows = 0, .readings = {}};
  for (const ManagedGraph::Node& node : graph_.nodes) {
    totals.readings.nodes.push_back({node.waits->idle.total(), node.waits->blocked.total()});
  }
  for (std::size_t channel = 0; channel < graph_.links.size(); ++channel) {
    const Link::Traffic& traffic = graph_.links[channel]->traffic;
    totals.readings.messages.push_back(traffic.messages);
    if (graph_.nodes[graph_.ends[channel].sender].is_source) totals.rows += traffic.rows;
  }
  return totals;
}

ManagerReadings Manager::readings_between(const Totals& earlier, const Totals& later) {
  ManagerReadings readings = later.readings;
  for (std::size_t node = 0; node < readings.nodes.size(); ++node) {
    readings.nodes[node].idle -= earlier.readings.nodes[node].idle;
    readings.nodes[node].blocked -= earlier.readings.nodes[node].blocked;
  }
  for (std::size_t channel = 0; channel < readings.messages.size(); ++channel) {
    readings.messages[channel] -= earlier.readings.messages[channel];
  }
  readings.interval = later.time - earlier.time;
  const double seconds = to_seconds(readings.interval);
  readings.throughput = static_cast<double>(later.rows - earlier.rows) / seconds;
  readings.watts =
      energy_.read(seconds, to_seconds(later.cpu - earlier.cpu), cores_).joules / seconds;
  energy_.start();
  return readings;
}

/// A thread has one doorbell for all its inputs, so it polls if any of them is nonblocking.
void Manager::set_modes() {
  std::vector<bool> polls(graph_.nodes.size());
  for (std::size_t channel = 0; channel < graph_.links.size(); ++channel) {
    const bool nonblocking = planner_.is_nonblocking(channel);
    graph_.links[channel]->room_bell->set_polling(nonblocking);
    if (nonblocking) polls[graph_.ends[channel].receiver] = true;
  }
  for (std::size_t node = 0; node < polls.size(); ++node) {
    graph_.nodes[node].item_bell->set_polling(polls[node]);
  }
}

}  // namespace headrace::detail
