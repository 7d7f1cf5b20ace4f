#include <pybind11/stl.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bindings.hpp"
#include "build_facts.hpp"
#include "headrace/memory/aligned_new.hpp"
#include "headrace/meter/counters.hpp"
#include "headrace/meter/energy.hpp"
#include "headrace/meter/usage.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/platform/cpu_places.hpp"
#include "headrace/platform/membarrier.hpp"
#include "headrace/platform/sysfs.hpp"
#include "headrace/platform/topology.hpp"
#include "signatures/matcher.hpp"

namespace headrace::detail {

namespace py = pybind11;
using py::literals::operator""_a;

constexpr Nanos kEnergyProbeTime = 200 * kMillisecond;

void bind_machine(py::module_& module) {
  module.def("malloc_library", malloc_library);
  module.def("hyperscan_obstacle", hyperscan_obstacle);
  module.def("aligned_new_works", aligned_new_works);
  module.def("allowed_cpus", allowed_cpus);
  module.def("usable_cores",
             [](const std::vector<int>& cpus) { return usable_cores(cpus.size()); });
  module.def("sysfs_of_cpus", sysfs_of_cpus);
  module.def("core_kinds", [](const std::vector<int>& cpus, const std::string& sysfs) {
    std::map<int, std::vector<int>> kinds;
    for (const CpuPlace& place : places_of(cpus, sysfs)) kinds[place.kind].push_back(place.cpu);
    return kinds;
  });
  module.def(
      "pinning_order",
      [](const std::vector<int>& cpus, bool spread, const std::string& sysfs) {
        return pinning_order(cpus, spread ? Pinning::spread : Pinning::compact, sysfs);
      },
      "cpus"_a, "spread"_a, "sysfs"_a);
  module.def("probe_energy", [](const std::string& sysfs) {
    // Only watching a sensor shows whether it is stuck.
    const Energy energy = [&] {
      const py::gil_scoped_release released;
      return EnergyMeter(sysfs).sleep_and_read(kEnergyProbeTime);
    }();
    return py::dict("source"_a = energy.source, "reason"_a = energy.is_measured()
                                                                 ? std::nullopt
                                                                 : std::optional(energy.reason));
  });
  module.def("counter_names", counter_names);
  module.def("probe_counter", [](const std::string& event) {
    const Counts counts = Counters(event).read();
    return std::pair(counts.counts.at(0).value.has_value(), counts.note);
  });
  module.def("build_info", [] {
    return py::dict("compiler"_a = kCompiler, "commit"_a = kCommit, "build_type"_a = kBuildType,
                    "vector_isa"_a = name_of(best_vector_isa()),
                    "membarrier"_a = membarrier_available());
  });
}

}  // namespace headrace::detail
