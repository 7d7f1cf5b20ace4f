#include "runtime.hpp"

#include <array>

#include "headrace/platform/arguments.hpp"
#include "jvm/workloads.hpp"
#include "queues/queue_trial.hpp"
#include "tbb/ysb_on_tbb.hpp"

namespace headrace::detail {

Workload workload_on_runtime(const Settings& settings) {
  static constexpr auto kRuntimes = std::to_array<Named<Workload (*)(const Settings&)>>({
      {"native", workload_of},
      {"tbb", workload_on_tbb},
      {"flink", workload_on_jvm},
      {"storm", workload_on_jvm},
  });
  if (const auto on_library = channel_on_library(settings)) return *on_library;
  return find_named(kRuntimes, "runtime", settings.get<std::string>("runtime", "native"))(settings);
}

}  // namespace headrace::detail
