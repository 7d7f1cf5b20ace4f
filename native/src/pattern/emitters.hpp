#pragma once

#include <cstddef>

#include "headrace/graph/node.hpp"
#include "steps.hpp"

namespace headrace::detail {

/// Whether each row goes to one receiver at most, so that a batch is split rather than shared.
bool scatters(const EmitterStep& step) noexcept;

/// `batch` is the most rows in a message.
NodePtr make_emitter(const EmitterStep& step, std::size_t batch);

NodePtr make_key_emitter(std::size_t replicas, std::size_t batch);

/// Sends every row to all of its lanes.
NodePtr make_splitter();

}  // namespace headrace::detail
