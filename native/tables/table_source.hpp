#pragma once

#include <cstddef>
#include <stdexcept>
#include <vector>

#include "headrace/graph/node.hpp"
#include "table.hpp"
#include "time_spread.hpp"

namespace headrace::detail {

/// A key is not below `Table::key_limit`, so the keys must be numbered first.
class KeysNotDense : public std::out_of_range {
 public:
  KeysNotDense() : std::out_of_range("a key is too large to serve as its own id") {}
};

/// How sources share a table. If it has times, they take its stripes of rows in turn. If not,
/// source `k % sources` has the rows of key `k`, and calls that key `k / sources`.
struct TableShares {
  std::size_t sources = 1;
  std::size_t stripe = 1;

  /// Up to the end of each stripe, if some rows are late. A source must know the latest time in the
  /// others' stripes to find those.
  std::vector<TimeSpread> spreads{};
};

/// Reads the table in place, `block` rows at a time. The tuples are the values of `column`; if that
/// is null, the numbers of the rows.
NodePtr make_table_source(const Table& table, const ValueColumn* column, const TableShares& shares,
                          std::size_t index, std::size_t block);

}  // namespace headrace::detail
