#include <vector>

#include "builtin_table.hpp"
#include "headrace/window/sliding_median.hpp"

namespace headrace::detail {
namespace {

/// A median has no summary, so a part of a window is all its rows, missing values included.
struct AllRows {
  using Input = double;
  using State = std::vector<double>;
  static constexpr bool kStateGrows = true;  // so nothing is sliced, and the axis does not matter

  static void add(State& rows, double value) { rows.push_back(value); }
  static void merge(State& rows, const State& later) {
    rows.insert(rows.end(), later.begin(), later.end());
  }
  static State fold(std::span<const double> values) { return {values.begin(), values.end()}; }
};

/// `Row` is a value, or a part of a window.
template <class Row>
struct MedianEvaluator {
  using Input = Row;
  using Output = Cell;
  using Key = SlidingMedian;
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
  function = aggregate_function<Axis::rows>(AllRows{}, evaluation);
  if (evaluation == Evaluation::automatic) {
    function.single = make_median_operator<double>;
    function.second = make_median_operator<AllRows::State>;
    return;
  }
  const auto finish = [](AllRows::State rows) { return median_of(rows); };
  function.single = finished_by<AllRows::State>(function.single, finish);
  function.second = finished_by<AllRows::State>(function.second, finish);
}

}  // namespace headrace::detail
