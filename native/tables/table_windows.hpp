#pragma once

// One pass of the engine over a table, for `headrace.windows`.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "headrace/graph/run_options.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/query.hpp"
#include "sorted_results.hpp"
#include "table.hpp"
#include "table_source.hpp"

namespace headrace::detail {

struct TableQuery {
  WindowSpec window;
  bool has_late_rows = false;  ///< if false, late_merge may keep some that are late
  std::vector<Statistic> statistics;
  PatternOptions pattern;
  RunOptions run;
};

struct TableWindows {
  SortedResults results;
  std::vector<ValueKind> kinds{};  ///< of each statistic's results
  std::uint64_t late_rows = 0;
};

/// `poll` is called on this thread.
TableWindows compute_table_windows(const Table& table, const TableQuery& request, const Poll& poll);

}  // namespace headrace::detail
