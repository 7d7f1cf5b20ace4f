#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "headrace/graph/node.hpp"
#include "headrace/meter/histogram.hpp"
#include "headrace/platform/futex.hpp"
#include "trial/meters.hpp"
#include "trial/schedule.hpp"

namespace headrace::detail {

/// An endless stream of a workload's tuples.
class Supply {
 public:
  Supply() = default;
  Supply(const Supply&) = delete;
  Supply& operator=(const Supply&) = delete;
  virtual ~Supply() = default;

  /// From 1 to `most` tuples, valid until the next call.
  virtual Batch next(std::size_t most) = 0;

  /// Whether the latest batch may fire time windows. Such batches are few and yield all the
  /// results, so each gets a stamp.
  [[nodiscard]] bool fires_time_windows() const noexcept { return fires_time_windows_; }

 protected:
  bool fires_time_windows_ = false;
};

/// Where the sources wait, once the graph has drained, for the meters to start.
struct StartLine {
  explicit StartLine(Meters& meters) : meters(meters) {}

  Meters& meters;
  Event drained;
  Event started;
  Nanos start = 0;  ///< valid once `started` is set
};

struct SourceRecord {
  std::uint64_t untimed_tuples = 0;
  std::uint64_t timed_tuples = 0;
  Nanos planned = 0;  ///< how long a paced source should have taken
  bool sent_all = true;
  Histogram lag;
};

struct SourceSetup {
  Schedule schedule;
  std::size_t block;  ///< most tuples to send at once
  bool leads;         ///< one source starts the meters for all
  bool stamps_all;    ///< for a kernel so slow that reading the clock does not show
};

/// Sends `supply` by the schedule, and writes into `record` when it has finished.
NodePtr make_timed_source(std::unique_ptr<Supply> supply, const SourceSetup& setup, StartLine& line,
                          SourceRecord& record);

}  // namespace headrace::detail
