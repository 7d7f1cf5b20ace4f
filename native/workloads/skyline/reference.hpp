#pragma once

#include <span>

#include "skyline/point.hpp"

namespace headrace::detail {

/// What trials are checked against: a block-nested loop that shares no code with the kernel. It
/// first sorts each point behind all that dominate it, which keeps large skylines affordable.
Skyline reference_skyline(std::span<const Point> points);

}  // namespace headrace::detail
