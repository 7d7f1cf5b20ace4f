#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "summariser.hpp"

namespace headrace::detail {

/// Summaries that never move, and the faster of two ways to add rows to them. While a few summaries
/// get many rows each, it notes those rows and folds a run of them at a time. Otherwise it adds
/// each row by itself.
class SummaryPool {
 public:
  explicit SummaryPool(const Summariser& summariser);

  /// One of no rows.
  SummaryBlock* make();

  /// Each row goes to the summary in its place. The rows rise, also from one call to the next.
  void add(std::span<SummaryBlock* const> summaries, std::span<const RowNumber> rows);

  /// Completes the summary, which is valid until the next `make`.
  std::span<const SummaryBlock> take(SummaryBlock* summary);

 private:
  /// Adds the rows that are noted for `summary`, if any.
  void settle(SummaryBlock* summary);

  /// Returns where to note its next row.
  RowIndex make_room(SummaryBlock* summary);
  void settle_all();

  const Summariser& summariser_;
  std::vector<std::unique_ptr<SummaryBlock[]>> pages_;
  std::vector<SummaryBlock*> unused_;
  std::unique_ptr<RowNumber[]> notes_;  // in lanes, of which a summary has at most one
  std::vector<SummaryBlock*> owners_;   // of each lane
  std::vector<RowIndex> free_lanes_;
  std::int64_t gain_ = 0;  // of noting lately, in rows
  std::size_t rows_before_noting_ = 0;
};

}  // namespace headrace::detail
