#include <pybind11/pybind11.h>

#include <pybind11/stl.h>
#include <system_error>

#include "bindings.hpp"
#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/window_plan.hpp"
#include "headrace/platform/limits.hpp"
#include "signatures/matcher.hpp"
#include "trial/generated.hpp"
#include "trial/sustainable.hpp"

namespace {

/// The standard library says only that a resource is temporarily unavailable.
// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11's signature
void explain_refused_thread(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again) throw;
    PyErr_SetString(PyExc_RuntimeError,
                    "the system refused a thread; use fewer workers, or raise the limits on "
                    "processes and on address space (ulimit -u and -v)");
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  using namespace headrace::detail;
  pybind11::register_exception<Unsupported>(module, "Unsupported");
  pybind11::register_local_exception_translator(explain_refused_thread);
  module.attr("MOST_WORKERS") = kMostWorkers;
  module.attr("MOST_KEYS") = kMostGeneratedKeys;
  module.attr("LONGEST_TIME_STEP_S") = kLongestTimeStep / kSecond;
  module.attr("PATTERNS") = pattern_descriptions();
  module.attr("AGGREGATES") = builtin_aggregate_names();
  module.attr("MOST_SEARCH_STEPS") = kMostSearchSteps;
  module.attr("LONGEST_SIGNATURE") = kLongestSignature;
  bind_machine(module);
  bind_parts(module);
  bind_tables(module);
  bind_trials(module);
}
