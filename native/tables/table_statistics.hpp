#pragma once

#include <span>
#include <vector>

#include "headrace/pattern/query.hpp"
#include "table.hpp"

namespace headrace::detail {

/// Makes `query`, whose window is set, compute all `statistics` in one pass. Its tuples are the
/// numbers of rows, whose values the workers read from `table`. Its results are `Cells`,
/// or `Session`s of those. Returns how each cell is to be read.
std::vector<ValueKind> use_table_statistics(Query& query, const Table& table,
                                            std::span<const Statistic> statistics);

}  // namespace headrace::detail
