#include "trial/settings.hpp"

#include <cmath>

#include "headrace/platform/limits.hpp"

namespace headrace::detail {

std::optional<Nanos> Settings::time(const std::string& key) const {
  constexpr double kLongestSeconds = 1e9;
  const auto seconds = find<double>(key);
  if (!seconds) return std::nullopt;
  if (*seconds >= 0 && *seconds <= kLongestSeconds) return std::llround(*seconds * kSecond);
  throw std::invalid_argument(key + " must be a time from 0 to 30 years");
}

Backoff Settings::backoff(const std::string& policy, const Backoff& defaults) const {
  return {.polls = get(policy + ".polls", defaults.polls),
          .naps = get(policy + ".naps", defaults.naps),
          .nap = time(policy + ".nap").value_or(defaults.nap),
          .sleep = time(policy + ".sleep").value_or(defaults.sleep)};
}

ManagerOptions Settings::manager() const {
  ManagerOptions options;
  PowerLimits& limits = options.limits;
  options.interval = time("managed.interval");
  limits.watts_per_throughput = get("managed.watts_per_throughput", limits.watts_per_throughput);
  limits.cap = find<double>("managed.power_cap");
  limits.pause_intervals = get("managed.pause_intervals", limits.pause_intervals);
  if (const auto push = find<Nanos>("blocking_push_ns")) {
    options.costs = {.push = *push, .pop = get<Nanos>("blocking_pop_ns", 0)};
  }
  options.sysfs = get("sysfs", options.sysfs);
  return options;
}

std::size_t Settings::workers() const {
  const auto count = get<long long>("workers", 1);
  require_between("workers", count, 1, kMostWorkers);
  return static_cast<std::size_t>(count);
}

PatternOptions Settings::pattern() const {
  const PatternOptions defaults;
  return {.pattern = get("pattern", defaults.pattern),
          .workers = get("workers", defaults.workers),
          .first_workers = get("first_workers", defaults.first_workers),
          .second_workers = get("second_workers", defaults.second_workers),
          .fusion = get("fusion", defaults.fusion),
          .inner_fusion = get("inner_fusion", defaults.inner_fusion),
          .chain = get("chain", defaults.chain),
          .ordered = get("ordered", defaults.ordered)};
}

RunOptions Settings::run() const {
  const RunOptions defaults;
  return {.wait = get("wait", defaults.wait),
          .waiting = {.spin_yields = get("spin.yield", defaults.waiting.spin_yields),
                      .backoff2 = backoff("backoff2", defaults.waiting.backoff2),
                      .backoff3 = backoff("backoff3", defaults.waiting.backoff3)},
          .manager = manager(),
          .ownership = get("ownership", defaults.ownership),
          .allocator = get("allocator", defaults.allocator),
          .external_allocator = get("external_allocator", defaults.external_allocator),
          .batch = get("batch", defaults.batch),
          .capacity = get("capacity", defaults.capacity),
          .pin = get("pin", defaults.pin),
          .cpus = get("cpus", defaults.cpus)};
}

WindowSpec Settings::window(WindowSpec defaults) const {
  return {.axis = get("window.by_time", defaults.axis == Axis::time) ? Axis::time : Axis::rows,
          .length = get("window.length", defaults.length),
          .slide = get("window.slide", defaults.slide),
          .origin = get("window.origin", defaults.origin),
          .lateness = get("window.lateness", defaults.lateness),
          .partial = get("window.partial", defaults.partial)};
}

}  // namespace headrace::detail
