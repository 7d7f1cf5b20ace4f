#pragma once

#include <cstddef>

/// Leaves `number` in the record of a tracer, so that a profile can be cut to the measured part:
/// strace sees a write of that length to descriptor -1, and heaptrack an allocation of that size by
/// this function. It is exported, so its name survives stripping.
extern "C" [[gnu::visibility("default"), gnu::noinline]] void headrace_mark(std::size_t number);
