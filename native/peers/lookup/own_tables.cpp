// Our two tables, for a library's hash.

#include "lookup/own_tables.hpp"

#include "peer_table.hpp"

namespace headrace::detail {

HEADRACE_TABLE(fixed) = make_table_benchmark<FixedLookupTable<ChosenHash>>;
HEADRACE_TABLE(lru) = make_table_benchmark<LruLookupTable<ChosenHash>>;

}  // namespace headrace::detail
