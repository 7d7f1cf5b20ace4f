// Our two tables, for a library's hash.

#include "lookup/own_tables.hpp"

#include "peer_table.hpp"

namespace headrace::detail {

HEADRACE_TABLE(fixed, FixedLookupTable);
HEADRACE_TABLE(lru, LruLookupTable);

}  // namespace headrace::detail
