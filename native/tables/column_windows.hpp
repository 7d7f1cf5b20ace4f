#pragma once

// Full count windows over one column of doubles without keys. All the rows are at hand and in
// order, so threads need no channels: each takes a range of the windows at a time.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "headrace/graph/batch.hpp"
#include "shared_work.hpp"

namespace headrace::detail {

struct ColumnQuery {
  std::span<const double> values;
  std::size_t length = 1;  ///< a multiple of `slide`
  std::size_t slide = 1;
  std::string aggregate;
  std::size_t threads = 1;  ///< the caller's among them; no digit of a result depends on this

  /// Throws `std::invalid_argument` for a bad length or slide.
  [[nodiscard]] std::size_t windows() const;
};

/// Arrays of `windows()` items.
struct ColumnResults {
  std::int64_t* values = nullptr;  ///< counts, or the bits of doubles
  Position* starts = nullptr;      ///< this and the next two are all null, or all written
  Position* ends = nullptr;
  std::int64_t* rows = nullptr;
};

void compute_column_windows(const ColumnQuery& query, const ColumnResults& results,
                            const Poll& poll);

}  // namespace headrace::detail
