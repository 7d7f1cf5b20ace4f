#pragma once

#include <atomic>
#include <cstdint>

#include "headrace/graph/node.hpp"
#include "headrace/window/windows.hpp"

namespace headrace::detail {

/// Follows one source's event time, before any routing. It drops the rows below the watermark and
/// adds their number to `late_rows`, and sends the watermark on when that passes the end of one of
/// `windows`. A time within `headroom` of the limits of int64 is a `std::overflow_error`.
NodePtr make_event_clock(const Windows& windows, Position lateness, Position headroom,
                         std::atomic<std::uint64_t>& late_rows);

}  // namespace headrace::detail
