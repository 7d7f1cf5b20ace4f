#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/pattern/evaluation.hpp"
#include "headrace/pattern/query.hpp"

namespace headrace::detail {

/// Whether a query's tuples are `double` or `MaybeInteger`.
enum class ValueKind : std::uint8_t { real, integer };

/// Makes `query`, whose window is set, compute the aggregate called `name` into `Cell`s, or into
/// `Session`s of those, and returns how they are to be read. Integers and sessions are evaluated
/// only in the automatic way.
ValueKind use_builtin_aggregate(Query& query, std::string_view name, ValueKind values,
                                Evaluation evaluation);

std::vector<std::string> builtin_aggregate_names();

}  // namespace headrace::detail
