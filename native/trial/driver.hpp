#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "trial/lap.hpp"
#include "trial/phase.hpp"
#include "trial/reference.hpp"
#include "trial/report.hpp"
#include "trial/schedule.hpp"
#include "trial/timed_sink.hpp"

namespace headrace::detail {

/// Counts of tuples.
struct WindowPeriods {
  double cycle = 1;   ///< for every node to send something
  double period = 1;  ///< after which the work repeats, as far as it does
};

/// Keeps a workload running on some runtime, and sends one phase after another through it. Each
/// call returns once the runtime has drained, and throws what went wrong there.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  virtual void fill_count_windows() = 0;
  virtual const Phase& send_count(std::uint64_t tuples, const Pace& pace) = 0;
  virtual const Phase& send_one_lap_and_end(const Pace& pace) = 0;

  /// Only after `warm_up`.
  virtual const Phase& send_for(Nanos duration, const Pace& pace) = 0;

  /// The same for a phase that may count. A runtime that can pause may take turns in it.
  virtual const Phase& time_for(Nanos duration, const Pace& pace) {
    return send_for(duration, pace);
  }

  /// Sends until the runtime's start-up is over, by its own signs.
  virtual void warm_up(const Schedule& schedule, WindowPeriods periods) = 0;

  /// The last call before the phases that may count.
  virtual void prepare_timing(const Schedule& schedule, WindowPeriods periods) = 0;

  /// Whether start-up went on in `timed`, so that another phase should be timed in its place.
  virtual bool was_start_up(const Phase& timed) = 0;

  /// The result columns of `timed`.
  [[nodiscard]] virtual Report report(const Phase& timed) const = 0;

  /// Stops the runtime, so that what it wrote can be read.
  virtual Sent stop() = 0;

  [[nodiscard]] virtual std::uint64_t late_rows() const noexcept = 0;
};

/// If set, it is called between rounds, once all results of the tuples so far have been taken.
using OnDrained = std::function<void(std::vector<std::uint64_t> tuples_of_source)>;

/// What a runtime is told of a window query. It all outlives the driver.
struct WindowInput {
  std::span<const Lap> sources;
  WindowSpec window;
  const Schedule& schedule;
  double tuples_to_fill;    ///< time windows only
  double tuples_per_slide;  ///< time windows only
  const ResultTaker& take_results;
  OnDrained on_drained{};
};

using DriverFactory = std::function<std::unique_ptr<Driver>(const WindowInput&)>;

}  // namespace headrace::detail
