#pragma once

#include <optional>

namespace headrace::detail {

/// The median time in nanoseconds for a cache line to go from one CPU to another and back.
/// Takes a few milliseconds; nothing if the two CPUs never ran at the same time.
std::optional<double> core_round_trip(int first_cpu, int second_cpu);

}  // namespace headrace::detail
