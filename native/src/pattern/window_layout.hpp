#pragma once

#include "clock_layout.hpp"
#include "stage_layout.hpp"

namespace headrace::detail {

/// Gives a window stage its nodes: those of its pattern, and those that code and decode its keys.
Exits add_windows(StageLayout& graph, const ClockLayout& clocks, const StageFacts& facts);

}  // namespace headrace::detail
