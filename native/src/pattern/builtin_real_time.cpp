#include "builtin_table.hpp"

namespace headrace::detail {

template struct BuiltinTable<double, Axis::time>;

}  // namespace headrace::detail
