#pragma once

#include <string_view>

#include "lookup/table_benchmark.hpp"

namespace headrace::detail {

struct TableKind {
  TableMaker make;         ///< throws `std::runtime_error` if the table's library is absent
  double bytes_per_entry;  ///< at most
};

/// Throws `std::invalid_argument` if no table has this name.
TableKind table_named(std::string_view name);

}  // namespace headrace::detail
