#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "application/digest.hpp"
#include "headrace/application/column.hpp"
#include "trial/report.hpp"

namespace headrace::detail {

/// The columns of some rows, which outlast those rows. It borrows `readers`.
class KeptTable {
 public:
  explicit KeptTable(std::span<const ColumnReader> readers);

  void add(const Batch& rows);

  /// How these rows, in any order, differ from all of `required` and any of `allowed`; empty if
  /// they do not.
  [[nodiscard]] std::string difference_from(const KeptTable& required, const KeptTable& allowed,
                                            const Tolerance& tolerance) const;

  std::vector<KeptColumn> release() noexcept { return std::move(columns_); }

 private:
  class Matcher;

  std::span<const ColumnReader> readers_;
  std::vector<KeptColumn> columns_;
  ColumnCells cells_;
};

}  // namespace headrace::detail
