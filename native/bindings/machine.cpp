#include <pybind11/stl.h>

#include <optional>
#include <string>
#include <vector>

#include "bindings.hpp"
#include "headrace/channel/doorbell.hpp"
#include "headrace/memory/allocator.hpp"
#include "headrace/meter/energy.hpp"
#include "headrace/meter/usage.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/platform/membarrier.hpp"
#include "headrace/platform/topology.hpp"

namespace headrace::detail {

namespace py = pybind11;
using py::literals::operator""_a;

void bind_machine(py::module_& module) {
  module.def("wait_policies", wait_policy_names);
  module.def("message_allocators", [] {
    std::vector<std::string> names = allocator_names();
    std::erase(names, "malloc");
    return names;
  });
  module.def("malloc_library", malloc_library);
  module.def("allowed_cpus", allowed_cpus);
  module.def("usable_cores",
             [](const std::vector<int>& cpus) { return usable_cores(cpus.size()); });
  module.def("probe_energy", [](const std::string& sysfs) {
    const std::string reason = EnergyMeter(sysfs).obstacle();
    return py::dict("source"_a = reason.empty() ? "rapl" : "estimated",
                    "reason"_a = reason.empty() ? std::nullopt : std::optional(reason));
  });
  module.def("build_info", [] {
    return py::dict("compiler"_a = HEADRACE_COMPILER, "commit"_a = HEADRACE_COMMIT,
                    "build_type"_a = HEADRACE_BUILD_TYPE,
                    "vector_isa"_a = name_of(best_vector_isa()),
                    "membarrier"_a = membarrier_available());
  });
}

}  // namespace headrace::detail
