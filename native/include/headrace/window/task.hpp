#pragma once

#include <cstdint>
#include <optional>

#include "headrace/window/windows.hpp"

namespace headrace::detail {

/// One window operator's part of a query. Each result's position is the last one of its window.
struct WindowTask {
  explicit WindowTask(const Windows& windows) : windows(windows) {}

  Windows windows;

  /// Only windows that start inside these are computed: panes in a gap serve no window.
  std::optional<Windows> within;

  bool rows_have_positions = false;  ///< if not, the operator sees and counts all of a key's rows
  bool rows_in_order = true;         ///< within each key
  bool emits_partial = false;        ///< count windows that the end of input leaves incomplete

  /// Under count windows, mapper `m` of `n` has the rows for which `(number + key) % n == m`. Its
  /// results need an order among the other mappers', so they lie on an axis `n` times as fine.
  Position mapper = 0;
  Position mappers = 1;

  /// A reducer's results leave that finer axis again.
  Position merged_mappers = 1;

  /// A key farm's replica knows key `k` as `k / key_replicas`, and its results say `k` again.
  KeyId key_replica = 0;
  KeyId key_replicas = 1;
};

}  // namespace headrace::detail
