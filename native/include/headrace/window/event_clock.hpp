#pragma once

#include "headrace/graph/node.hpp"
#include "headrace/window/event_time.hpp"

namespace headrace::detail {

/// Follows one source's event time, before any routing, and drops the rows below the watermark.
/// The watermark also goes out before each barrier. One that comes in counts as the time of a row.
NodePtr make_event_clock(ClockTask task);

}  // namespace headrace::detail
