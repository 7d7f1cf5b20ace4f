#pragma once

// One built-in aggregate over the columns of a table, for `headrace.windows`.

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "headrace/graph/run_options.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/query.hpp"
#include "sorted_results.hpp"

namespace headrace::detail {

inline constexpr Nanos kPollInterval = 50 * kMillisecond;

/// A key is not below `Table::key_limit`, so the keys must be numbered first.
class KeysNotDense : public std::out_of_range {
 public:
  KeysNotDense() : std::out_of_range("a key is too large to serve as its own id") {}
};

/// Borrowed columns. A column that the table does not have is empty.
struct Table {
  std::size_t rows = 0;
  std::span<const std::uint32_t> narrow_keys;
  std::span<const std::uint64_t> wide_keys;
  KeyId key_limit = 1;
  std::span<const Position> times;
  std::span<const double> reals;
  std::span<const std::int64_t> integers;
  std::span<const bool> present;  ///< for integers, if some are missing
};

struct TableQuery {
  WindowSpec window;
  std::string aggregate;
  PatternOptions pattern;
  RunOptions run;
};

struct TableWindows {
  SortedResults results;
  bool integer_results = false;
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
