#include "headrace/meter/counters.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/// Returns the descriptor, or the negated error.
int open_counter(const EventCode& event, Counters::Scope scope, bool user_space_only) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.inherit = 1;
  attributes.disabled = attributes.enable_on_exec = scope == Counters::Scope::from_exec ? 1 : 0;
  attributes.exclude_kernel = attributes.exclude_hv = user_space_only ? 1 : 0;
  const long opened = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  return opened < 0 ? -errno : static_cast<int>(opened);
}

bool is_refusal(int opened) { return opened == -EACCES || opened == -EPERM; }

std::string how_to_be_allowed() {
  const auto level = read_integer("/proc/sys/kernel/perf_event_paranoid");
  if (level && *level > 1) {
    return "kernel.perf_event_paranoid is " + std::to_string(*level) +
           "; run: sudo sysctl kernel.perf_event_paranoid=1";
  }
  return "a security policy forbids it";
}

std::string why_not_opened(int opened) {
  if (is_refusal(opened)) {
    return "not permitted (" + how_to_be_allowed() + "; a container needs --cap-add PERFMON)";
  }
  if (opened == -ENOENT || opened == -EOPNOTSUPP || opened == -ENODEV || opened == -EINVAL) {
    return "this machine has no such counter";
  }
  return "perf_event_open failed (" + std::generic_category().message(-opened) + ")";
}

std::optional<CounterState> state_of(int descriptor) noexcept {
  CounterState state;  // laid out as `read_format` asks
  if (descriptor < 0 || ::read(descriptor, &state, sizeof state) != sizeof state) return {};
  return state;
}

}  // namespace

std::vector<std::string> counter_names() {
  std::vector<std::string> names;
  for (EventCode& event : generic_events()) names.push_back(std::move(event.name));
  return names;
}

std::optional<double> CounterState::events_since(const CounterState& earlier) const noexcept {
  const auto counted = static_cast<double>(events - earlier.events);
  const std::uint64_t enabled = enabled_ns - earlier.enabled_ns;
  const std::uint64_t running = running_ns - earlier.running_ns;
  if (running >= enabled) return counted;
  if (running == 0) return std::nullopt;
  return std::round(counted * static_cast<double>(enabled) / static_cast<double>(running));
}

struct Counters::Counter {
  EventCode event;
  int descriptor = -1;
  std::string caveat{};
  CounterState at_start{};

  void open(Scope scope) {
    descriptor = open_counter(event, scope, false);
    if (is_refusal(descriptor) && !event.happens_in_kernel()) {
      descriptor = open_counter(event, scope, true);
      // A clock runs on in the kernel all the same.
      if (!event.is_clock()) caveat = "user space only (" + how_to_be_allowed() + ")";
    }
    if (descriptor < 0) caveat = why_not_opened(descriptor);
  }
};

Counters::Counters(std::string_view events, Scope scope) {
  while (!events.empty()) {
    const std::string_view name = events.substr(0, events.find(','));
    counters_.push_back({event_named(std::string(name))});
    events.remove_prefix(std::min(name.size() + 1, events.size()));
  }
  for (Counter& counter : counters_) counter.open(scope);
}

Counters::~Counters() {
  for (const Counter& counter : counters_) {
    if (counter.descriptor >= 0) close(counter.descriptor);
  }
}

void Counters::start() noexcept {
  for (Counter& counter : counters_) {
    counter.at_start = state_of(counter.descriptor).value_or(CounterState{});
  }
}

Counts Counters::read() const {
  Counts result;
  std::map<std::string, std::string> events_by_caveat;
  for (const Counter& counter : counters_) {
    const auto remark = [&](const std::string& caveat) {
      std::string& names = events_by_caveat[caveat];
      names += (names.empty() ? "" : ", ") + counter.event.name;
    };
    const CounterState& first = counter.at_start;
    const auto last = state_of(counter.descriptor);
    auto value = last ? last->events_since(first) : std::nullopt;
    if (!counter.caveat.empty()) remark(counter.caveat);
    if (counter.descriptor >= 0 && !value) remark("never got a counter; ask for fewer events");
    if (last && value && *value > static_cast<double>(last->events - first.events)) {
      remark("counted for part of the time, and scaled up");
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
