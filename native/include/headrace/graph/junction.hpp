#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "headrace/graph/node.hpp"

namespace headrace::detail {

/// A node without a thread. Several threads bring it rows, one at a time, and each takes away the
/// results that its own call caused. It follows the lowest watermark of its inputs.
class Junction;

/// The node that `make` gives may only send whole batches and watermarks, and gets nothing else.
std::shared_ptr<Junction> make_junction(std::function<NodePtr()> make, std::size_t inputs);

/// One thread's way into a junction. It sends on what the junction's node sends during its calls.
NodePtr make_gate(std::shared_ptr<Junction> junction, std::size_t input);

/// Sends rows and watermarks down `paths`, which lead through gates, and sends on the rows that
/// come out of them. With several paths, `router` has a lane to each.
///
/// What goes on is a stream like any other, with this thread's own watermarks, barriers and end:
/// only the input that holds a junction back can close its windows, so no result is late.
NodePtr make_detour(NodePtr router, std::vector<NodePtr> paths);

}  // namespace headrace::detail
