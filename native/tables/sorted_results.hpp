#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/pattern/query.hpp"
#include "headrace/window/values.hpp"
#include "shared_work.hpp"

namespace headrace::detail {

/// Gathers results that are in order within each key, and writes them out in the order of keys.
class SortedResults {
 public:
  /// Arrays of `size()` items. Those that are null are not written.
  struct Destination {
    struct Column {
      std::int64_t* values = nullptr;  ///< integers, or the bits of doubles
      bool* present = nullptr;
    };

    KeyId* keys = nullptr;
    Position* starts = nullptr;
    Position* ends = nullptr;  ///< of sessions
    std::int64_t* rows = nullptr;
    std::vector<Column> columns;  ///< one for each cell of a result
  };

  SortedResults(const WindowSpec& window, std::size_t cells_in_result)
      : window_(window), width_(cells_in_result) {}

  /// A result is a `Cell` or `Cells`, or a `Session` of either.
  void add(const Batch& batch);

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Frees the results as it goes, so it can be called once.
  void move_to(const Destination& to, const Poll& poll);

 private:
  struct Chunk {
    std::vector<KeyId> keys;
    std::vector<Position> starts;  // only of sessions
    std::vector<Position> lasts;   // only of time windows: no count window is ever skipped
    std::vector<Cell> cells;
  };

  template <class Result>
  static void take_cells(const Batch& batch, Chunk& chunk);

  void touch_pages(const Destination& to, const Poll& poll) const;

  WindowSpec window_;
  std::size_t width_;
  std::vector<Chunk> chunks_;
  std::vector<std::size_t> results_of_key_;
  std::size_t size_ = 0;
};

}  // namespace headrace::detail
