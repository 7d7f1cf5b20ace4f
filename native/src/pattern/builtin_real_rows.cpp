#include "builtin_table.hpp"

namespace headrace::detail {

template struct BuiltinTable<double, Axis::rows>;

}  // namespace headrace::detail
