#include "builtin_table.hpp"

namespace headrace::detail {

template struct BuiltinTable<MaybeInteger, Axis::time>;

}  // namespace headrace::detail
