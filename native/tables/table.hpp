#pragma once

// A user's table, and what is asked of its columns.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/memory/small_vector.hpp"
#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/window/values.hpp"

namespace headrace::detail {

using RowNumber = std::uint64_t;

/// Borrows either `reals` or `integers`.
struct ValueColumn {
  [[nodiscard]] ValueKind kind() const noexcept {
    return integers.empty() ? ValueKind::real : ValueKind::integer;
  }

  [[nodiscard]] MaybeInteger integer_at(RowNumber row) const noexcept {
    return {.value = integers[row], .present = present.empty() || present[row]};
  }

  /// Of either kind.
  [[nodiscard]] double real_at(RowNumber row) const noexcept {
    if (kind() == ValueKind::real) return reals[row];
    return present.empty() || present[row] ? static_cast<double>(integers[row]) : kMissing<double>;
  }

  /// Eight to a row, of either kind.
  [[nodiscard]] const std::byte* bytes() const noexcept {
    return (kind() == ValueKind::real ? std::as_bytes(reals) : std::as_bytes(integers)).data();
  }

  std::span<const double> reals;
  std::span<const std::int64_t> integers;
  std::span<const bool> present;  ///< for integers, if some are missing
};

/// Borrowed columns. A column that the table does not have is empty.
struct Table {
  std::size_t rows = 0;
  std::tuple<std::span<const std::uint8_t>, std::span<const std::uint16_t>,
             std::span<const std::uint32_t>, std::span<const std::uint64_t>>
      keys;  ///< of one of these widths
  KeyId key_limit = 1;
  std::span<const Position> times;
  std::vector<ValueColumn> values;
};

/// A built-in aggregate, a "quantile" or a "weighted_mean" of one of a table's `values`.
struct Statistic {
  std::string aggregate;
  std::size_t column = 0;
  std::size_t weights = 0;  ///< the column that has them
  double level = 0;         ///< of a quantile
};

/// A window's result for each statistic.
using Cells = SmallVector<Cell, 8>;

}  // namespace headrace::detail
