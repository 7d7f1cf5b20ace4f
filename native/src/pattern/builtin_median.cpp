#include <vector>

#include "builtin_table.hpp"
#include "headrace/pattern/statistics_function.hpp"
#include "headrace/window/sliding_quantile.hpp"

namespace headrace::detail {
namespace {

/// `Row` is a value, or a part of a window.
template <class Row>
struct MedianEvaluator {
  using Input = Row;
  using Output = Cell;
  using Key = SlidingQuantile;
  static constexpr bool kMayBeSlow = true;

  static void open(Key& key, std::uint32_t /*already_open*/, std::uint32_t overlap) {
    key.open(overlap);
  }
  static void add(Key& key, const Row& row) { key.add(row); }
  static Cell close(Key& key) { return key.close(); }
};

template <class Row>
NodePtr make_median_operator(const WindowTask& task) {
  return make_operator(task, MedianEvaluator<Row>{});
}

double as_real(MaybeInteger integer) {
  return integer.present ? static_cast<double>(integer.value) : kMissing<double>;
}

}  // namespace

void use_median(Query& query, ValueKind values, Evaluation evaluation) {
  if (values == ValueKind::integer) query.labeller = [] { return make_map<MaybeInteger>(as_real); };
  WindowFunction& function = query.function;
  if (query.window.sessions) {
    function.single = session_operator_of(MedianEvaluator<double>{});
    return;
  }
  using Part = AllRows<double>::State;
  function = aggregate_function<Axis::rows>(AllRows<double>{}, evaluation);
  if (evaluation == Evaluation::automatic) {
    function.single = make_median_operator<double>;
    function.second = make_median_operator<Part>;
    return;
  }
  const auto finish = [](Part rows) { return quantile_of(rows); };
  function.single = finished_by<Part>(function.single, finish);
  function.second = finished_by<Part>(function.second, finish);
}

}  // namespace headrace::detail
