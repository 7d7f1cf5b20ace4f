#pragma once

#include <cstdint>
#include <optional>

struct perf_event_attr;

namespace headrace::detail {

/// A counter's total, and for how long it was wanted and really had the hardware.
struct CounterState {
  std::uint64_t events = 0;
  std::uint64_t enabled_ns = 0;
  std::uint64_t running_ns = 0;

  CounterState operator-(const CounterState& earlier) const noexcept {
    return {events - earlier.events, enabled_ns - earlier.enabled_ns,
            running_ns - earlier.running_ns};
  }
};

/// One counter of `perf_event_open`, or the reason why there is none.
class PerfEvent {
 public:
  /// Counts in the calling thread or, given a `cpu`, whatever happens there.
  explicit PerfEvent(perf_event_attr attributes, std::optional<int> cpu = std::nullopt);
  PerfEvent(PerfEvent&& other) noexcept;
  PerfEvent& operator=(PerfEvent&& other) noexcept;
  ~PerfEvent();

  /// 0 if it is open.
  [[nodiscard]] int error() const noexcept { return error_; }
  [[nodiscard]] bool was_refused() const noexcept;

  [[nodiscard]] std::optional<CounterState> read() const noexcept;

 private:
  int descriptor_ = -1;
  int error_ = 0;
};

}  // namespace headrace::detail
