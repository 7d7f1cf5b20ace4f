#pragma once

#include <cstddef>
#include <span>

#include "skyline/dominance.hpp"

namespace headrace::detail {

/// A point of the skyline of `rows` that splits them evenly, for a node at `depth` of a tree.
Dominance::Row balanced_pivot(const Dominance& set, std::span<const Dominance::Row> rows,
                              std::size_t depth);

}  // namespace headrace::detail
