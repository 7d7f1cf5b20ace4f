#pragma once

#include <cstddef>
#include <span>

#include "headrace/platform/cpu.hpp"
#include "skyline/point.hpp"

namespace headrace::detail {

/// The skyline by Lee and Hwang's BSkyTree: a pivot splits the points into regions, and those of a
/// region are tested only against the skylines of the regions that could dominate them.
Skyline bskytree(std::span<const Point> points, std::size_t dimensions,
                 VectorIsa isa = best_vector_isa());

}  // namespace headrace::detail
