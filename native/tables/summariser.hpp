#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "headrace/pattern/statistics_function.hpp"
#include "table.hpp"

namespace headrace::detail {

/// A summary is some of these: the states of all statistics for some rows, side by side.
struct alignas(std::max_align_t) SummaryBlock {
  std::array<std::byte, alignof(std::max_align_t)> bytes;
};

class RowRun;

/// Computes statistics that are chosen at run time. It takes many rows at once, and passes over
/// them for one statistic after another, so that finding out what to do costs little.
class Summariser {
 public:
  /// Borrows `table`. If `in_order`, the rows come as in the table, and their times never fall.
  Summariser(const Table& table, std::span<const Statistic> statistics, bool in_order);
  Summariser(const Summariser&) = delete;
  Summariser& operator=(const Summariser&) = delete;
  ~Summariser();

  [[nodiscard]] std::span<const SummaryBlock> of_no_rows() const noexcept { return of_no_rows_; }

  [[nodiscard]] bool in_order() const noexcept { return in_order_; }

  /// It is for those who add rows to count them here.
  static std::int64_t& rows_in(SummaryBlock* summary) noexcept {
    return *reinterpret_cast<std::int64_t*>(summary);
  }

  /// Folds the rows with vector code, which pays only for a few dozen or more. Rows that are known
  /// to `rise` may be read in place.
  void add(SummaryBlock* summary, std::span<const RowNumber> rows, bool rise) const;

  /// Adds each row to the summary in its place. The rows rise, also from those that it has.
  void add_each(SummaryBlock* const* summaries, std::span<const RowNumber> rows) const;

  void merge_parts(SummaryBlock* summary, const SummaryBlock* other) const;

  /// These are containers of blocks, empty for no rows. Their order changes only the rounding.
  template <class Summary>
  void merge(Summary& summary, const Summary& other) const {
    if (summary.empty()) {
      summary = other;
    } else if (!other.empty()) {
      merge_parts(summary.data(), other.data());
    }
  }

  /// A cell for each statistic; those of quantiles are left blank. The first also counts the rows.
  [[nodiscard]] Cells finish(std::span<const SummaryBlock> summary) const;

  [[nodiscard]] std::span<const Quantile> quantiles() const noexcept { return quantiles_; }

  /// How each statistic's cells are to be read.
  [[nodiscard]] std::vector<ValueKind> kinds() const;

  class Part;

  /// A loop that adds each row of a run to some states of the summary in its place.
  using Sweep = std::function<void(SummaryBlock* const* summaries, RowRun& run)>;

 private:
  struct Reading {
    std::size_t offset;
    Cell (*read)(const std::byte* state);
    ValueKind kind;
  };

  template <bool kLast>
  Reading plan_end(const ValueColumn& column);

  template <class Value>
  Reading plan(const Statistic& statistic);

  template <auto kFinish, class Fold>
  Reading reading_of(const Fold& fold, ValueKind kind);

  const Table& table_;
  const bool in_order_;
  std::vector<std::unique_ptr<const Part>> parts_;
  std::vector<Sweep> sweeps_;
  std::size_t bytes_ = sizeof(std::int64_t);  // of the states so far; the first counts the rows
  std::vector<SummaryBlock> of_no_rows_ = std::vector<SummaryBlock>(1);
  std::vector<Reading> readings_;
  std::vector<Quantile> quantiles_;
};

}  // namespace headrace::detail
