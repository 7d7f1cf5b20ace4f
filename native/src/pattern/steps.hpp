#pragma once

// The data from which each node of a plan is made.

#include <cstddef>
#include <cstdint>
#include <variant>

#include "headrace/pattern/stage.hpp"
#include "headrace/window/row_order.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

struct SourceStep {
  const SourceStage* stage;
  std::size_t index;
  std::size_t block;
};

/// A node that no rewrite of the plan looks into.
struct PlainStep {
  Query::Factory make;
};

/// Sends every row to each of its receivers.
struct SplitStep {};

enum class Route : std::uint8_t { by_key, by_window, round_robin };

struct EmitterStep {
  Route route;
  std::size_t receivers;
  Windows windows{Axis::time, 1, 1};
  bool numbers_rows = false;
};

struct WorkerStep {
  const OperatorFactory* make;
  WindowTask task;
};

struct CollectorStep {
  bool orders;
  Sequence sequence;
  bool emits_partial;
};

using Step = std::variant<SourceStep, PlainStep, SplitStep, EmitterStep, WorkerStep, CollectorStep>;

}  // namespace headrace::detail
