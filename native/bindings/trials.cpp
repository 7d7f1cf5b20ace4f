#include <optional>

#include "bindings.hpp"
#include "convert.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

template <class T>
py::bytes to_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

py::dict to_dict(const ThreadReport& thread) {
  return py::dict(
      "name"_a = thread.name,
      "cpu"_a = thread.pinned_cpu >= 0 ? std::optional(thread.pinned_cpu) : std::nullopt,
      "busy_s"_a = to_seconds(thread.totals.busy), "idle_s"_a = to_seconds(thread.totals.idle),
      "blocked_s"_a = to_seconds(thread.totals.blocked), "cpu_s"_a = to_seconds(thread.totals.cpu));
}

py::dict to_dict(const Report& report) {
  py::dict result = py::cast(report.columns);
  py::list threads;
  for (const ThreadReport& thread : report.threads) threads.append(to_dict(thread));
  result["details"] =
      py::dict("threads"_a = threads, "latency_histogram_ns"_a = report.latency_histogram);
  if (const auto& kept = report.results) {
    result["results"] =
        py::dict("keys"_a = to_bytes(kept->keys), "starts"_a = to_bytes(kept->starts),
                 "values"_a = to_bytes(kept->values));
  }
  return result;
}

}  // namespace

void bind_trials(py::module_& module) {
  module.def("describe_trial", [](const py::object& mapping) {
    const Settings settings = to_settings(mapping);
    const Plan plan = workload_of(settings).plan(settings);
    return py::dict("threads"_a = plan.threads().size(), "channels"_a = plan.channels(),
                    "plan"_a = plan.describe());
  });
  module.def("run_trial", [](const py::object& mapping, const py::object& buffers) {
    const Settings settings = to_settings(mapping);
    const BorrowedColumns input(buffers);
    const Report report = [&] {
      const py::gil_scoped_release released;
      return workload_of(settings).run(settings, input.columns);
    }();
    return to_dict(report);
  });
}

}  // namespace headrace::detail
