#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/window/windows.hpp"

namespace headrace::detail {

/// What the stages after a clock need of it.
struct ClockTask {
  std::vector<Windows> windows;  ///< the watermark goes out when it passes the end of any of these
  Position lateness = 0;
  Position headroom = 0;  ///< a time this near the limits of int64 is a `std::overflow_error`
  bool keeps_row_stamps = false;  ///< some results are caused by rows, and not by the watermark
};

/// Follows one source's event time, before any routing. It drops the rows below the watermark and
/// adds their number to `late_rows`. The watermark also goes out before each barrier. One that
/// comes in counts as the time of a row.
NodePtr make_event_clock(ClockTask task, std::atomic<std::uint64_t>& late_rows);

}  // namespace headrace::detail
