#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "headrace/pattern/statistics_function.hpp"
#include "table.hpp"

namespace headrace::detail {

/// The states of all statistics for some rows, side by side. Empty if there is no row.
using RowSummary = std::vector<std::byte>;

/// Computes statistics that are chosen at run time. It takes many rows of a key at once, so that
/// finding out what to do costs little beside doing it, and that is done by vector code.
class Summariser {
 public:
  static constexpr std::size_t kLongestRun = 128;

  /// Borrows `table`. If `in_order`, no row of one call has an earlier time than one before it.
  Summariser(const Table& table, std::span<const Statistic> statistics, bool in_order);
  Summariser(const Summariser&) = delete;
  Summariser& operator=(const Summariser&) = delete;
  ~Summariser();

  // The results do not depend on the order of these calls, but for rounding.
  void add(RowSummary& summary, std::span<const RowNumber> rows) const;
  void merge(RowSummary& summary, const RowSummary& other) const;

  /// A cell for each statistic; those of quantiles are left blank. The first also counts the rows.
  [[nodiscard]] std::vector<Cell> finish(const RowSummary& summary) const;

  [[nodiscard]] std::span<const Quantile> quantiles() const noexcept { return quantiles_; }

  /// How each statistic's cells are to be read.
  [[nodiscard]] std::vector<ValueKind> kinds() const;

  class Part;

 private:
  struct Reading {
    std::size_t offset;
    Cell (*read)(const std::byte* state);
    ValueKind kind;
  };

  template <class Value>
  Reading plan(const Statistic& statistic);

  template <auto kFinish, class Fold>
  Reading reading_of(const Fold& fold, ValueKind kind);

  const Table& table_;
  const bool in_order_;
  std::vector<std::unique_ptr<const Part>> parts_;
  RowSummary of_no_rows_;
  std::vector<Reading> readings_;
  std::vector<Quantile> quantiles_;
};

}  // namespace headrace::detail
