#include "headrace/pattern/builtin_aggregates.hpp"

#include "builtin_table.hpp"

namespace headrace::detail {
namespace {

template <class Value>
ValueKind use(Query& query, std::string_view name, Evaluation evaluation) {
  return query.window.axis == Axis::time
             ? BuiltinTable<Value, Axis::time>::use(query, name, evaluation)
             : BuiltinTable<Value, Axis::rows>::use(query, name, evaluation);
}

}  // namespace

ValueKind use_builtin_aggregate(Query& query, std::string_view name, ValueKind values,
                                Evaluation evaluation) {
  return values == ValueKind::real ? use<double>(query, name, evaluation)
                                   : use<MaybeInteger>(query, name, evaluation);
}

std::vector<std::string> builtin_aggregate_names() {
  return BuiltinTable<double, Axis::rows>::names();
}

}  // namespace headrace::detail
