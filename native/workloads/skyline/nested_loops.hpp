#pragma once

// Skylines by block-nested loops, which use no pivots and no tree.

#include <cstddef>
#include <span>

#include "headrace/platform/cpu.hpp"
#include "skyline/point.hpp"

namespace headrace::detail {

/// Börzsönyi, Kossmann and Stocker's algorithm, with a self-organising list of candidates.
Skyline block_nested_loop(std::span<const Point> points, VectorIsa isa = best_vector_isa());

/// The same after a sort that puts each point behind all that dominate it. No candidate is ever
/// taken back, which keeps large skylines affordable.
Skyline presorted_nested_loop(std::span<const Point> points, std::size_t dimensions,
                              VectorIsa isa = best_vector_isa());

}  // namespace headrace::detail
