#include "trial/settings.hpp"

#include <cmath>

#include "headrace/platform/limits.hpp"

namespace headrace::detail {

Settings::Settings(const std::map<std::string, Value>& values) {
  for (const auto& [key, value] : values) {
    entries_[key] = {.value = value, .was_read = std::make_shared<std::atomic<bool>>(false)};
  }
}

const Settings::Value* Settings::read(const std::string& key) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  *found->second.was_read = true;
  return &found->second.value;
}

void Settings::require_all_read() const {
  std::string unread;
  for (const auto& [key, entry] : entries_) {
    if (!*entry.was_read) unread += (unread.empty() ? "" : ", ") + key;
  }
  if (unread.empty()) return;
  throw std::invalid_argument("nothing in this trial read " + unread + ", which so had no effect");
}

std::optional<Nanos> Settings::time(const std::string& key) const {
  constexpr double kLongestSeconds = 1e9;
  const auto seconds = find<double>(key);
  if (!seconds) return std::nullopt;
  if (*seconds >= 0 && *seconds <= kLongestSeconds) return std::llround(*seconds * kSecond);
  throw std::invalid_argument(key + " must be a time from 0 to 30 years");
}

KeyMap Settings::keys_of(const Declaration& part, std::string_view only) const {
  KeyMap keys;
  for (const KeyDeclaration& key : part.keys) {
    if (!only.empty() && key.name != only) continue;
    const std::string name = part.name + "." + key.name;
    const auto add = [&](const auto& value) {
      if (value) keys[name] = *value;
    };
    switch (key.type) {
      case KeyDeclaration::Type::flag:
        add(find<bool>(name));
        break;
      case KeyDeclaration::Type::count:
        add(find<std::int64_t>(name));
        break;
      case KeyDeclaration::Type::number:
      case KeyDeclaration::Type::time:
        add(find<double>(name));
        break;
      default:
        add(find<std::string>(name));
    }
  }
  return keys;
}

ManagerOptions Settings::manager() const {
  ManagerOptions options;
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

std::size_t Settings::sources() const {
  return get<std::string>("pattern", "") == "late_merge" ? workers()
                                                         : get<std::size_t>("sources", 1);
}

PatternOptions Settings::pattern() const {
  const PatternOptions defaults;
  return {.pattern = get("pattern", defaults.pattern),
          .workers = get("workers", defaults.workers),
          .first_workers = get("first_workers", defaults.first_workers),
          .second_workers = get("second_workers", defaults.second_workers),
          .fusion = get("fusion", defaults.fusion),
          .inner_fusion = get("inner_fusion", defaults.inner_fusion),
          .chain = chain(),
          .ordered = get("ordered", defaults.ordered)};
}

RunOptions Settings::run() const {
  const RunOptions defaults;
  RunOptions options{.wait = get("wait", defaults.wait),
                     .manager = manager(),
                     .ownership = get("ownership", defaults.ownership),
                     .allocator = get("allocator", defaults.allocator),
                     .queue = get("channel.queue", defaults.queue),
                     .part_keys = {},
                     .external_allocator = get("external_allocator", defaults.external_allocator),
                     .batch = get("batch", defaults.batch),
                     .capacity = get("capacity", defaults.capacity),
                     .pin = get("pin", defaults.pin),
                     .cpus = get("cpus", defaults.cpus)};
  options.part_keys = keys_of(options.wait_part());
  options.part_keys.merge(keys_of(options.allocator_part()));
  options.part_keys.merge(keys_of(options.external_allocator_part()));
  options.part_keys.merge(keys_of(options.queue_part()));
  return options;
}

Settings Settings::without_stream_keys() const {
  Settings rest = *this;
  for (const char* key : {"wait", "ownership", "channel.queue", "external_allocator", "batch",
                          "capacity", "blocking_push_ns", "rate", "speedup", "pacing", "arrivals",
                          "burst.size", "sustainable", "trace.rates"}) {
    rest.entries_.erase(key);
  }
  return rest;
}

WindowSpec Settings::window(WindowSpec defaults) const {
  if (const auto gap = find<Position>("window.gap")) {
    WindowSpec sessions = WindowSpec::of_sessions(*gap);
    sessions.lateness = get("window.lateness", defaults.lateness);
    return sessions;
  }
  return {.axis = get("window.by_time", defaults.axis == Axis::time) ? Axis::time : Axis::rows,
          .length = get("window.length", defaults.length),
          .slide = get("window.slide", defaults.slide),
          .origin = get("window.origin", defaults.origin),
          .lateness = get("window.lateness", defaults.lateness),
          .partial = get("window.partial", defaults.partial)};
}

}  // namespace headrace::detail
