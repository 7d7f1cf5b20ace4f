#pragma once

#include "headrace/graph/plan.hpp"
#include "heap/benchmark.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

Plan plan_heap_trial(const HeapWorkload& workload, const Settings& settings);

/// `substitute`, if given, serves all threads in place of the allocator that `settings` name.
Report run_heap_trial(const HeapWorkload& workload, const Settings& settings,
                      Allocator* substitute = nullptr);

template <const HeapWorkload& workload>
Plan plan_heap(const Settings& settings) {
  return plan_heap_trial(workload, settings);
}

template <const HeapWorkload& workload>
Report run_heap(const Settings& settings, const Columns& /*columns*/) {
  return run_heap_trial(workload, settings);
}

}  // namespace headrace::detail
