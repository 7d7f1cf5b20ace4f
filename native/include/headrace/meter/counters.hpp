#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/meter/perf_event.hpp"

namespace headrace::detail {

/// perf's names for the kernel's generic events. A raw code such as r01c2 is an event too.
std::vector<std::string> counter_names();

/// An event's count over a span of time, from its counter on each kind of core.
struct EventTotal {
  double events = 0;
  /// The share of the span for which one of them counted. It is less than 1 if they took turns
  /// with other events, or if threads ran on a kind of core that has no such counter.
  double coverage = 1;

  explicit EventTotal(std::span<const CounterState> kinds) noexcept;
};

struct Counts {
  struct Count {
    std::string column;           ///< such as perf_cache_misses
    std::optional<double> value;  ///< seconds if the column ends in _s, else a whole number
  };

  std::vector<Count> counts;
  std::string note;  ///< why values are missing, partial or scaled; empty if none is
};

/// Counts events of the calling thread, and of the threads and processes that descend from it
/// from now on.
class Counters {
 public:
  enum class Scope : std::uint8_t {
    from_now,
    from_exec,  ///< each process only once it has called exec, which leaves the caller out
  };

  /// `events` are names with commas between them. Throws `std::invalid_argument` for an unknown
  /// one; one that this machine or this user cannot count is only noted.
  explicit Counters(std::string_view events, Scope scope = Scope::from_now,
                    const std::string& sysfs = "/sys");
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;
  ~Counters();

  /// Starts over.
  void start() noexcept;
  [[nodiscard]] Counts read() const;

  /// They count on after `note_pause`, but `resume` leaves out all since then.
  void note_pause() noexcept;
  void resume() noexcept;

 private:
  struct Counter;
  std::vector<Counter> counters_;
};

}  // namespace headrace::detail
