#pragma once

// One pass of the engine over a table, for `headrace.windows`.

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "headrace/graph/run_options.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/query.hpp"
#include "sorted_results.hpp"
#include "table.hpp"

namespace headrace::detail {

inline constexpr Nanos kPollInterval = 50 * kMillisecond;

/// A key is not below `Table::key_limit`, so the keys must be numbered first.
class KeysNotDense : public std::out_of_range {
 public:
  KeysNotDense() : std::out_of_range("a key is too large to serve as its own id") {}
};

struct TableQuery {
  WindowSpec window;
  std::vector<Statistic> statistics;
  PatternOptions pattern;
  RunOptions run;
};

struct TableWindows {
  SortedResults results;
  std::vector<ValueKind> kinds{};  ///< of each statistic's results
  std::uint64_t late_rows = 0;
};

/// `poll` is called on this thread several times a second, and stops the work by throwing.
TableWindows compute_table_windows(const Table& table, const TableQuery& request, const Poll& poll);

struct TimeSpread {
  Position earliest;
  Position latest;
  std::uint64_t worst_lateness;
};

/// `times` is not empty.
TimeSpread spread_of(std::span<const Position> times) noexcept;

}  // namespace headrace::detail
