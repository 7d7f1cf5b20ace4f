#include "builtin_table.hpp"

namespace headrace::detail {

template struct BuiltinTable<MaybeInteger, Axis::rows>;

}  // namespace headrace::detail
