#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "headrace/platform/registry.hpp"
#include "headrace/queue.hpp"

namespace headrace::detail {

/// The one with the trait `inlined` is no `Queue`: the channel is compiled around it.
const Registry<QueuePart>& queues();

/// Throws `std::invalid_argument` for a bad name or key.
std::unique_ptr<Queue> make_queue(std::string_view name, std::size_t capacity, const KeyMap& keys);

/// The property that its queues lack, and how that showed; empty if they conform. A thread that
/// hangs in one is left behind.
std::string check_conformance(const QueuePart& part, const KeyValues& keys,
                              const Announce& announce);

}  // namespace headrace::detail
