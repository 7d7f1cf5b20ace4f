#include <pybind11/pybind11.h>

#include "bindings.hpp"
#include "headrace/pattern/pattern_options.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace headrace::detail;
  pybind11::register_exception<Unsupported>(module, "Unsupported");
  bind_machine(module);
  bind_tables(module);
  bind_trials(module);
}
