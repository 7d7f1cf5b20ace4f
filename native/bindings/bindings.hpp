#pragma once

#include <pybind11/pybind11.h>

namespace headrace::detail {

void bind_machine(pybind11::module_& module);
void bind_parts(pybind11::module_& module);
void bind_table_keys(pybind11::module_& module);
void bind_tables(pybind11::module_& module);
void bind_trials(pybind11::module_& module);

}  // namespace headrace::detail
