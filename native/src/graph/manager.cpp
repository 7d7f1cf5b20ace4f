#include "manager.hpp"

#include <algorithm>
#include <utility>

#include "headrace/meter/usage.hpp"
#include "headrace/platform/topology.hpp"

namespace headrace::detail {
namespace {

constexpr Nanos kLongestBetweenPolls = 100 * kMillisecond;

/// A fiftieth is well under the slack that the planner takes for none.
constexpr Nanos kSpansPerHarmlessPause = 50;

/// A hundredth of the time for which the stream has flowed, so that a short trial has as many
/// decisions as it can and a long one has the paper's. Energy counters need the shortest.
Nanos interval_after(Nanos flowed) { return std::clamp(flowed / 100, 10 * kMillisecond, kSecond); }

/// A program may run for ever.
constexpr std::size_t kMostEvents = 100'000;

BlockingCosts costs_for(const ManagerOptions& options, const std::vector<int>& cpus) {
  if (options.costs) return *options.costs;
  static const BlockingCosts measured = measure_blocking_costs(cpus);
  return measured;
}

PowerLimits limits_in(const KeyValues& keys) {
  PowerLimits limits;
  limits.watts_per_throughput = keys.number("watts_per_throughput");
  if (keys.has("power_cap")) limits.cap = keys.number("power_cap");
  limits.pause_intervals = keys.count("pause_intervals");
  return limits;
}

void subtract(ManagerReadings::Waits& waits, const ManagerReadings::Waits& earlier) {
  waits.time -= earlier.time;
  waits.sleeps -= earlier.sleeps;
}

}  // namespace

Manager::Manager(ManagedGraph graph, const RunOptions& options, std::vector<int> cpus)
    : graph_(std::move(graph)),
      keys_(options.wait_part(), options.part_keys),
      interval_(keys_.has("interval") ? std::optional(keys_.time("interval")) : std::nullopt),
      cpus_(std::move(cpus)),
      cores_(usable_cores(cpus_.size())),
      planner_(graph_.nodes.size(), graph_.ends, limits_in(keys_),
               costs_for(options.manager, cpus_)),
      energy_(options.manager.sysfs),
      thread_([this] { run(); }) {}

Manager::~Manager() {
  stopped_.set();
  release();
  thread_.join();
}

std::vector<ManagerEvent> Manager::events() const {
  const std::scoped_lock lock(mutex_);
  return events_;
}

void Manager::run() {
  confine_this_thread(cpus_);
  while (!released_.wait_until(now() + kSecond)) {
  }
  energy_.start();
  const Nanos between_polls = energy_.integration_period().value_or(kLongestBetweenPolls);
  Totals earlier = totals();
  for (Nanos resumed = earlier.time;;) {
    const Nanos end = earlier.time + interval_.value_or(interval_after(earlier.time - resumed));
    if (stopped_.wait_until(std::min(end, now() + between_polls))) return;
    energy_.poll();
    Totals later = totals();
    // Once every source has paused, the graph drains and idles. That says nothing of its load.
    const auto paused = [&](Nanos before, Nanos after) {
      return after - before > (later.time - earlier.time) / kSpansPerHarmlessPause;
    };
    if (std::ranges::equal(earlier.pauses, later.pauses, paused)) {
      resumed = later.time;
    } else if (later.time < end) {
      continue;
    } else {
      act_on(readings_between(earlier, later), later.time);
    }
    energy_.start();
    earlier = std::move(later);
  }
}

void Manager::act_on(const ManagerReadings& readings, Nanos time) {
  const std::vector<ModeDecision> decisions = planner_.decide(readings);
  if (!decisions.empty()) set_modes();
  const std::scoped_lock lock(mutex_);
  for (const auto [kind, channel] : decisions) {
    if (events_.size() == kMostEvents) break;
    events_.push_back({.time = time,
                       .kind = kind,
                       .sender = graph_.nodes[graph_.ends[channel].sender].name,
                       .receiver = graph_.nodes[graph_.ends[channel].receiver].name,
                       .throughput = readings.throughput,
                       .watts = readings.watts});
  }
}

Manager::Totals Manager::totals() const {
  const Usage usage = Usage::so_far();
  Totals totals;
  totals.time = now();
  totals.cpu = usage.user + usage.system;
  for (const ManagedGraph::Node& node : graph_.nodes) {
    totals.readings.nodes.push_back(
        {.for_input = {node.waits->idle.total(), node.item_bell->sleeps()},
         .for_room = {node.waits->blocked.total(), 0}});
    if (node.is_source) totals.pauses.push_back(node.waits->paused.total());
  }
  for (std::size_t channel = 0; channel < graph_.links.size(); ++channel) {
    const Link::Traffic& traffic = graph_.links[channel]->traffic;
    totals.readings.nodes[graph_.ends[channel].sender].for_room.sleeps +=
        graph_.links[channel]->room_bell->sleeps();
    totals.readings.messages.push_back(traffic.messages);
    if (graph_.nodes[graph_.ends[channel].sender].is_source) totals.rows += traffic.rows;
  }
  return totals;
}

ManagerReadings Manager::readings_between(const Totals& earlier, const Totals& later) {
  ManagerReadings readings = later.readings;
  for (std::size_t node = 0; node < readings.nodes.size(); ++node) {
    subtract(readings.nodes[node].for_input, earlier.readings.nodes[node].for_input);
    subtract(readings.nodes[node].for_room, earlier.readings.nodes[node].for_room);
  }
  for (std::size_t channel = 0; channel < readings.messages.size(); ++channel) {
    readings.messages[channel] -= earlier.readings.messages[channel];
  }
  readings.interval = later.time - earlier.time;
  const double seconds = to_seconds(readings.interval);
  readings.throughput = static_cast<double>(later.rows - earlier.rows) / seconds;
  readings.watts =
      energy_.read(seconds, to_seconds(later.cpu - earlier.cpu), cores_).joules / seconds;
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
