#pragma once

// The plain data from which each node of a window plan is made.

#include <cstddef>
#include <cstdint>
#include <variant>

#include "headrace/pattern/query.hpp"
#include "headrace/window/row_order.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// A source if `stages_before` is 0, else a stage between a source and the windows.
struct FeedStep {
  std::size_t source;
  std::size_t stages_before;
};

enum class Route : std::uint8_t { by_key, by_window, round_robin };

struct EmitterStep {
  Route route;
  std::size_t receivers;
  Windows windows;
  bool numbers_rows;
};

struct WorkerStep {
  OperatorFactory WindowFunction::* part;
  WindowTask task;
};

struct CollectorStep {
  bool orders;
  Sequence sequence;
};

struct SinkStep {};

using Step = std::variant<FeedStep, EmitterStep, WorkerStep, CollectorStep, SinkStep>;

}  // namespace headrace::detail
