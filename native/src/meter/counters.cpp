#include "headrace/meter/counters.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "headrace/platform/clock.hpp"
#include "headrace/platform/sysfs.hpp"

namespace headrace::detail {
namespace {

struct EventCode {
  std::string name;
  std::uint32_t type;
  std::uint64_t config;

  [[nodiscard]] bool is_software(std::uint64_t one, std::uint64_t other) const noexcept {
    return type == PERF_TYPE_SOFTWARE && (config == one || config == other);
  }
  [[nodiscard]] bool is_clock() const noexcept {
    return is_software(PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_TASK_CLOCK);
  }
  /// A counter of user space opens for these, and reads a false 0.
  [[nodiscard]] bool happens_in_kernel() const noexcept {
    return is_software(PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_MIGRATIONS);
  }
};

// Each list is in the order of its enumeration in <linux/perf_event.h>.
constexpr std::array kHardware{"cycles",
                               "instructions",
                               "cache-references",
                               "cache-misses",
                               "branches",
                               "branch-misses",
                               "bus-cycles",
                               "stalled-cycles-frontend",
                               "stalled-cycles-backend",
                               "ref-cycles"};
constexpr std::array kSoftware{"cpu-clock",        "task-clock",       "page-faults",
                               "context-switches", "cpu-migrations",   "minor-faults",
                               "major-faults",     "alignment-faults", "emulation-faults"};
constexpr std::array kCaches{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
constexpr std::array kAccesses{"-loads", "-stores", "-prefetches"};
constexpr std::array kMisses{"-load-misses", "-store-misses", "-prefetch-misses"};

std::vector<EventCode> generic_events() {
  std::vector<EventCode> events{
      {"cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
      {"branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
      {"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
      {"cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
      {"migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS}};
  for (std::uint64_t id = 0; id < kHardware.size(); ++id) {
    events.push_back({kHardware[id], PERF_TYPE_HARDWARE, id});
  }
  for (std::uint64_t id = 0; id < kSoftware.size(); ++id) {
    events.push_back({kSoftware[id], PERF_TYPE_SOFTWARE, id});
  }
  constexpr std::uint64_t kMiss = std::uint64_t{PERF_COUNT_HW_CACHE_RESULT_MISS} << 16U;
  for (std::uint64_t id = 0; id < kCaches.size(); ++id) {
    const std::string cache = kCaches[id];
    for (std::uint64_t operation = 0; operation < kAccesses.size(); ++operation) {
      const std::uint64_t config = id | (operation << 8U);
      events.push_back({cache + kAccesses[operation], PERF_TYPE_HW_CACHE, config});
      events.push_back({cache + kMisses[operation], PERF_TYPE_HW_CACHE, config | kMiss});
    }
  }
  return events;
}

EventCode event_named(const std::string& name) {
  for (const EventCode& event : generic_events()) {
    if (event.name == name) return event;
  }
  if (name.starts_with('r')) {
    std::uint64_t code = 0;
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + 1, end, code, 16);
    if (error == std::errc{} && stop == end) return {name, PERF_TYPE_RAW, code};
  }
  throw std::invalid_argument("perf.events has the unknown event '" + name + "'");
}

std::string column_of(const EventCode& event) {
  std::string column = "perf_";
  for (const unsigned char letter : event.name) {
    column += letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  }
  return event.is_clock() ? column + "_s" : column;
}

/// The types of the counting units, of which a hybrid processor has one for each kind of core.
std::vector<std::uint32_t> core_units(const std::string& sysfs) {
  const std::string folder = sysfs_of_cpus(sysfs) + "/bus/event_source/devices/";
  std::vector<std::uint32_t> types;
  for (const std::string& name : entries_in(folder)) {
    if (read_cpu_list(folder + name + "/cpus").empty()) continue;
    if (const auto type = read_integer(folder + name + "/type")) types.push_back(*type);
  }
  return types;
}

/// A generic event names its unit in the upper half of its code, and a raw one in its type.
EventCode on_unit(EventCode event, std::uint32_t unit) {
  if (event.type == PERF_TYPE_RAW) {
    event.type = unit;
  } else {
    event.config |= std::uint64_t{unit} << 32U;
  }
  return event;
}

PerfEvent open_counter(const EventCode& event, Counters::Scope scope, bool user_space_only) {
  perf_event_attr attributes{};
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.inherit = 1;
  attributes.disabled = attributes.enable_on_exec = scope == Counters::Scope::from_exec ? 1 : 0;
  attributes.exclude_kernel = attributes.exclude_hv = user_space_only ? 1 : 0;
  return PerfEvent(attributes);
}

std::string how_to_be_allowed() {
  const auto level = read_integer("/proc/sys/kernel/perf_event_paranoid");
  if (level && *level > 1) {
    return "kernel.perf_event_paranoid is " + std::to_string(*level) +
           "; run: sudo sysctl kernel.perf_event_paranoid=1";
  }
  return "a security policy forbids it";
}

std::string why_not_opened(const PerfEvent& event) {
  if (event.was_refused()) {
    return "not permitted (" + how_to_be_allowed() + "; a container needs --cap-add PERFMON)";
  }
  const int error = event.error();
  if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV || error == EINVAL) {
    return "this machine has no such counter";
  }
  return "perf_event_open failed (" + std::generic_category().message(error) + ")";
}

}  // namespace

std::vector<std::string> counter_names() {
  std::vector<std::string> names;
  for (EventCode& event : generic_events()) names.push_back(std::move(event.name));
  return names;
}

EventTotal::EventTotal(std::span<const CounterState> kinds) noexcept {
  double enabled = 0;
  double running = 0;
  for (const CounterState& kind : kinds) {
    events += static_cast<double>(kind.events);
    running += static_cast<double>(kind.running_ns);
    enabled = std::max(enabled, static_cast<double>(kind.enabled_ns));
  }
  // Several counters are read one after the other, so their times never quite add up.
  const double slack = kinds.size() > 1 ? 0.01 : 0;
  if (running < enabled * (1 - slack)) coverage = running / enabled;
}

struct Counters::Counter {
  struct Part {
    PerfEvent counter;
    CounterState at_start{};
    CounterState at_pause{};  // since the start

    [[nodiscard]] CounterState state() const noexcept {
      return counter.read().value_or(CounterState{});
    }
  };

  EventCode event;
  std::vector<Part> parts{};
  bool lacks_a_kind = false;
  std::string caveat{};

  void open(Scope scope, const std::vector<std::uint32_t>& units) {
    if (units.size() > 1 && event.type != PERF_TYPE_SOFTWARE) {
      for (const std::uint32_t unit : units) add(on_unit(event, unit), scope);
      lacks_a_kind = parts.size() < units.size();
    }
    // Where the kernel does not let an event name its unit, it chooses one.
    if (parts.empty()) add(event, scope);
  }

  void add(const EventCode& code, Scope scope) {
    PerfEvent counter = open_counter(code, scope, false);
    const bool user_space_only = counter.was_refused() && !event.happens_in_kernel();
    if (user_space_only) counter = open_counter(code, scope, true);
    if (counter.error() != 0) {
      if (parts.empty()) caveat = why_not_opened(counter);
      return;
    }
    // A clock runs on in the kernel all the same.
    const bool is_partial = user_space_only && !event.is_clock();
    caveat = is_partial ? "user space only (" + how_to_be_allowed() + ")" : "";
    parts.push_back({std::move(counter)});
  }

  /// The count since the start, and what is wrong with it beyond `caveat`.
  [[nodiscard]] std::pair<std::optional<double>, std::string> count() const {
    if (parts.empty()) return {};
    std::vector<CounterState> spans;
    for (const Part& part : parts) {
      const auto state = part.counter.read();
      if (!state) return {std::nullopt, "could not be read"};
      spans.push_back(*state - part.at_start);
    }
    const EventTotal total(spans);
    if (total.coverage == 1) return {total.events, ""};
    if (lacks_a_kind) {
      return {std::nullopt, "not every kind of core counts it; choose one kind with cpus"};
    }
    if (total.coverage == 0) return {std::nullopt, "never got a counter; ask for fewer events"};
    return {std::round(total.events / total.coverage),
            "counted for part of the time, and scaled up"};
  }
};

Counters::Counters(std::string_view events, Scope scope, const std::string& sysfs) {
  if (events.empty()) return;
  while (!events.empty()) {
    const std::string_view name = events.substr(0, events.find(','));
    counters_.push_back({event_named(std::string(name))});
    events.remove_prefix(std::min(name.size() + 1, events.size()));
  }
  const std::vector<std::uint32_t> units = core_units(sysfs);
  for (Counter& counter : counters_) counter.open(scope, units);
}

Counters::~Counters() = default;

void Counters::start() noexcept {
  for (Counter& counter : counters_) {
    for (Counter::Part& part : counter.parts) part.at_start = part.state();
  }
}

void Counters::note_pause() noexcept {
  for (Counter& counter : counters_) {
    for (Counter::Part& part : counter.parts) part.at_pause = part.state() - part.at_start;
  }
}

void Counters::resume() noexcept {
  for (Counter& counter : counters_) {
    for (Counter::Part& part : counter.parts) part.at_start = part.state() - part.at_pause;
  }
}

Counts Counters::read() const {
  Counts result;
  std::map<std::string, std::string> events_by_caveat;
  for (const Counter& counter : counters_) {
    auto [value, flaw] = counter.count();
    for (const std::string& caveat : {counter.caveat, flaw}) {
      if (caveat.empty()) continue;
      std::string& names = events_by_caveat[caveat];
      names += (names.empty() ? "" : ", ") + counter.event.name;
    }
    if (value && counter.event.is_clock()) *value /= kSecond;
    result.counts.push_back({column_of(counter.event), value});
  }
  for (const auto& [caveat, names] : events_by_caveat) {
    result.note.append(result.note.empty() ? "" : ". ").append(names).append(": ").append(caveat);
  }
  return result;
}

}  // namespace headrace::detail
