#pragma once

// Nodes that give rows their positions, or bring them into the order of those.

#include "headrace/graph/node.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// Gives each row its number within its key.
NodePtr make_row_numberer();

/// Holds rows until the watermark passes them, then sends them by time, ties as they came.
NodePtr make_time_sorter();

/// The positions that a key's rows will have, known beforehand: the last of every `step`, counted
/// from the start of each of `windows`.
struct Sequence {
  Windows windows;
  Position step;
};

/// Sends each key's rows in the order of `sequence`, as soon as all before them have come, and
/// drops any other row. What a gap still holds back at the end is sent only with `emits_partial`.
NodePtr make_sequencer(const Sequence& sequence, bool emits_partial);

/// What a window operator needs in front of it for `task`; null if nothing.
NodePtr make_row_orderer(const WindowTask& task);

}  // namespace headrace::detail
