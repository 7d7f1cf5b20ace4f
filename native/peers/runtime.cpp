#include "runtime.hpp"

#include <array>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {

Workload workload_on_runtime(const Settings& settings) {
  static constexpr auto kRuntimes = std::to_array<Named<Workload (*)(const Settings&)>>({
      {"native", workload_of},
  });
  return find_named(kRuntimes, "runtime", settings.get<std::string>("runtime", "native"))(settings);
}

}  // namespace headrace::detail
