#pragma once

#include <pybind11/pybind11.h>

namespace headrace::detail {

void bind_table_keys(pybind11::module_& module);

}  // namespace headrace::detail
