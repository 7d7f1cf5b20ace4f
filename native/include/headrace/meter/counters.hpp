#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// perf's names for the kernel's generic events. A raw code such as r01c2 is an event too.
std::vector<std::string> counter_names();

/// A counter's total, and for how long it was wanted and really had the hardware.
struct CounterState {
  std::uint64_t events = 0;
  std::uint64_t enabled_ns = 0;
  std::uint64_t running_ns = 0;

  /// Scaled up if the counter had to take turns with others; nothing if its turn never came.
  [[nodiscard]] std::optional<double> events_since(const CounterState& earlier) const noexcept;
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
  explicit Counters(std::string_view events, Scope scope = Scope::from_now);
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;
  ~Counters();

  /// Starts over.
  void start() noexcept;
  [[nodiscard]] Counts read() const;

 private:
  struct Counter;
  std::vector<Counter> counters_;
};

}  // namespace headrace::detail
