#include "runtime.hpp"

#include <tuple>

#include "headrace/platform/topology.hpp"
#include "trial/trial_memory.hpp"

namespace headrace::detail {

HEADRACE_RUNTIME(native) {
  part.description = "This engine.";
  part.workload_for = workload_of;
}

const Registry<RuntimePart>& runtime_parts() {
  static const Registry<RuntimePart> all("runtime", {
                                                        HEADRACE_BUILT_IN(RuntimePart, native),
                                                        HEADRACE_BUILT_IN(RuntimePart, tbb),
                                                        HEADRACE_BUILT_IN(RuntimePart, flink),
                                                        HEADRACE_BUILT_IN(RuntimePart, storm),
                                                    });
  return all;
}

Workload workload_on_runtime(const Settings& settings) {
  const auto name = settings.get<std::string>("runtime", "native");
  return runtime_parts().find_usable(name).workload_for(settings);
}

Report run_trial(const Settings& settings, const Columns& columns) {
  const Workload workload = workload_on_runtime(settings);
  // This thread makes the input. Once moved, it stays where it is for as long as nothing else runs.
  const std::vector<int> allowed = allowed_cpus();
  const RunOptions placement = settings.without_stream_keys().run();
  confine_this_thread(std::vector{placement.cpus_in_pinning_order().front()});
  confine_this_thread(allowed);
  Report report = workload.run(settings, columns);
  report.set("part_compiler", settings.find<std::string>("part_compiler"));
  // A trial may have no use for these: a fact of the machine, and what also orders the trials.
  std::ignore = free_bytes(settings);
  std::ignore = settings.seed();
  settings.require_all_read();
  return report;
}

}  // namespace headrace::detail
