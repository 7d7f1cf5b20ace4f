#pragma once

// `runtime=tbb`: `ysb` on oneTBB's flow graph, after section VI-C-1 of Mencagli et al. (2019).

#include "workload.hpp"

namespace headrace::detail {

/// Throws `Unsupported` for any workload but `ysb`.
Workload workload_on_tbb(const Settings& settings);

}  // namespace headrace::detail
