#pragma once

#include "heap/benchmark.hpp"

namespace headrace::detail {

/// A stand-in for LSU3shell (Kočička 2019): threads take the blocks of a matrix one at a time.
extern const HeapWorkload kShellModel;

}  // namespace headrace::detail
