#pragma once

#include <vector>

#include "skyline/dominance.hpp"

namespace headrace::detail {

/// The points that a few strong points do not dominate: the whole skyline, and often little else.
/// Reads the points once, in order, since a long window does not fit in the cache.
std::vector<Point> prefilter(const Dominance& set);

}  // namespace headrace::detail
