#include "runtime.hpp"

#include <array>

#include "headrace/platform/arguments.hpp"
#include "headrace/platform/topology.hpp"
#include "jvm/workloads.hpp"
#include "tbb/ysb_on_tbb.hpp"

namespace headrace::detail {

Workload workload_on_runtime(const Settings& settings) {
  static constexpr auto kRuntimes = std::to_array<Named<Workload (*)(const Settings&)>>({
      {"native", workload_of},
      {"tbb", workload_on_tbb},
      {"flink", workload_on_jvm},
      {"storm", workload_on_jvm},
  });
  return find_named(kRuntimes, "runtime", settings.get<std::string>("runtime", "native"))(settings);
}

Report run_trial(const Settings& settings, const Columns& columns) {
  const Workload workload = workload_on_runtime(settings);
  // This thread makes the input. Once moved, it stays where it is for as long as nothing else runs.
  const std::vector<int> allowed = allowed_cpus();
  confine_this_thread(std::vector{settings.run().cpus_in_pinning_order().front()});
  confine_this_thread(allowed);
  return workload.run(settings, columns);
}

}  // namespace headrace::detail
