#pragma once

#include <span>

#include "headrace/platform/cpu.hpp"
#include "skyline/point.hpp"

namespace headrace::detail {

/// Börzsönyi, Kossmann and Stocker's algorithm, with a self-organising list of candidates.
Skyline block_nested_loop(std::span<const Point> points, VectorIsa isa = best_vector_isa());

}  // namespace headrace::detail
