#pragma once

#include <string>
#include "headrace/graph/plan.hpp"
#include "heap/benchmark.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"
#include "workload.hpp"

namespace headrace::detail {

Plan plan_heap_trial(const HeapWorkload& workload, const Settings& settings);

/// `substitute`, if given, serves all threads in place of the allocator that `settings` name.
Report run_heap_trial(const HeapWorkload& workload, const Settings& settings,
                      Allocator* substitute = nullptr);

Effort effort_of_rounds(const HeapWorkload& workload, const Settings& settings);

/// Declares the key that fixes a benchmark's work. `help` says what a round is.
void declare_rounds(WorkloadPart& part, const std::string& help);

void is_heap_benchmark(WorkloadPart& part, Workload runs);

template <const HeapWorkload& workload>
void is_heap_benchmark(WorkloadPart& part) {
  is_heap_benchmark(part,
                    {[](const Settings& settings) { return plan_heap_trial(workload, settings); },
                     [](const Settings& settings, const Columns& /*columns*/) {
                       return run_heap_trial(workload, settings);
                     }});
  part.effort = [](const Settings& settings) { return effort_of_rounds(workload, settings); };
}

}  // namespace headrace::detail
