#include <optional>

#include "bindings.hpp"
#include "convert.hpp"
#include "kernel/loading.hpp"
#include "runtime.hpp"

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
  const py::dict details = py::cast(report.details);
  details["threads"] = threads;
  details["latency_histogram_ns"] = report.latency_histogram;
  details["transit_histogram_ns"] = report.transit_histogram;
  result["details"] = details;
  if (const auto& kept = report.results) {
    result["results"] =
        py::dict("keys"_a = to_bytes(kept->keys), "starts"_a = to_bytes(kept->starts),
                 "ends"_a = to_bytes(kept->ends), "values"_a = to_bytes(kept->values));
  }
  py::dict tables;
  for (const auto& [name, kept] : report.tables) {
    py::list columns;
    for (const KeptColumn& column : kept) {
      columns.append(
          py::make_tuple(column.name, column.type, to_bytes(column.words), py::bytes(column.text)));
    }
    tables[py::str(name)] = columns;
  }
  result["tables"] = tables;
  return result;
}

}  // namespace

void bind_trials(py::module_& module) {
  module.def("describe_trial", [](const py::object& mapping) {
    const Settings settings = to_settings(mapping);
    const Plan plan = workload_on_runtime(settings).plan(settings);
    const std::size_t threads = plan.threads().size();
    const Effort effort = effort_of(settings);
    return py::dict("threads"_a = threads, "fixed_tuples"_a = effort.tuples,
                    "set_up_s"_a = effort.set_up_s, "channels"_a = plan.channels(),
                    "plan"_a = plan.describe(), "sends_words"_a = plan.sends_words(),
                    "obstacle_to_manager"_a = settings.run().obstacle_to_manager(threads));
  });
  module.def("measure_blocking_costs", [](const py::object& mapping) {
    const auto costs = measure_blocking_costs(to_settings(mapping).run().cpus_in_pinning_order());
    return py::dict("blocking_push_ns"_a = costs.push, "blocking_pop_ns"_a = costs.pop);
  });
  module.def("examine_kernel", [](const py::object& mapping) {
    const KernelFacts facts = examine_kernel(to_settings(mapping));
    return py::dict("refusal"_a = facts.refusal, "columns"_a = facts.columns,
                    "splits"_a = facts.splits, "params"_a = facts.params);
  });
  module.def("run_trial", [](const py::object& mapping, const py::object& buffers) {
    const Settings settings = to_settings(mapping);
    const BorrowedColumns input(buffers);
    const Report report = [&] {
      const py::gil_scoped_release released;
      return run_trial(settings, input.columns);
    }();
    return to_dict(report);
  });
}

}  // namespace headrace::detail
