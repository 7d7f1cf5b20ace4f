#pragma once

#include <span>

#include "headrace/channel/doorbell.hpp"
#include "headrace/graph/node.hpp"

namespace headrace::detail {

/// Merges a thread's input channels into calls of its first node, until every one has ended.
void feed(Node& node, std::span<Link* const> inputs, Doorbell& bell, ThreadContext& thread);

}  // namespace headrace::detail
