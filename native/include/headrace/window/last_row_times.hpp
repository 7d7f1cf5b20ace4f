#pragma once

#include "headrace/graph/node.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// `windows` computes the full count windows of `task`, from all of each key's rows, and these have
/// times. In the node that is returned, a result's position is the time of its window's last row.
NodePtr with_last_row_times(const WindowTask& task, NodePtr windows);

}  // namespace headrace::detail
