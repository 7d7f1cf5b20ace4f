#pragma once

// Included by one source file for each kind of value and axis, so that they compile side by side.

#include <array>
#include <memory>
#include <string_view>

#include "headrace/pattern/aggregate_function.hpp"
#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/window/aggregates.hpp"

namespace headrace::detail {

/// Notes each value's time and its place in its source's input.
template <class Value>
class Ranker final : public Node {
 public:
  void process(const Batch& batch) override {
    const auto values = batch.tuples_as<Value>();
    if (ranked_.size() < values.size()) ranked_.resize(values.size());
    const Position* const times = batch.positions;
    for (std::size_t row = 0; row < values.size(); ++row) {
      ranked_[row] = {.value = values[row],
                      .time = times != nullptr ? times[row] : 0,
                      .row = rows_seen_ + static_cast<std::int64_t>(row)};
    }
    rows_seen_ += batch.size;
    Batch result = batch;
    result.set_tuples(ranked_.data(), values.size());
    out().send(result);
  }

 private:
  std::vector<Ranked<Value>> ranked_;
  std::int64_t rows_seen_ = 0;
};

template <class Value, Axis kAxis>
struct BuiltinTable {
  static ValueKind use(Query& query, std::string_view name, Evaluation evaluation);

 private:
  static constexpr ValueKind kOwnKind = Real<Value> ? ValueKind::real : ValueKind::integer;

  struct Entry {
    void (*apply)(Query&, Evaluation);
    ValueKind result;
  };

  template <class Aggregate>
  using OnAxis = std::conditional_t<kAxis == Axis::time, WithRows<Aggregate>, Aggregate>;

  template <class Aggregate, auto kFinish>
  static void apply(Query& query, Evaluation evaluation) {
    using State = typename OnAxis<Aggregate>::State;
    const auto finish = [](const State& state) {
      if constexpr (kAxis == Axis::time) {
        Cell cell = kFinish(state.inner);
        cell.set_rows(state.rows);
        return cell;
      } else {
        return kFinish(state);
      }
    };
    WindowFunction& function = query.function;
    if constexpr (Real<Value>) {
      function = aggregate_function<kAxis>(OnAxis<Aggregate>{}, evaluation);
    } else {
      function = fastest_function<kAxis>(OnAxis<Aggregate>{});
    }
    function.single = finished_by<State>(function.single, finish);
    function.second = finished_by<State>(function.second, finish);
    if constexpr (std::same_as<typename Aggregate::Input, Ranked<Value>>) {
      query.labeller = [] { return std::make_unique<Ranker<Value>>(); };
    }
  }
};

template <class Value, Axis kAxis>
ValueKind BuiltinTable<Value, kAxis>::use(Query& query, std::string_view name,
                                          Evaluation evaluation) {
  using Min = Extreme<Value, false>;
  using Max = Extreme<Value, true>;
  using First = Outermost<Value, false>;
  using Last = Outermost<Value, true>;
  static constexpr auto kAggregates = std::to_array<Named<Entry>>({
      {"count", {apply<Total<Value>, Total<Value>::count>, ValueKind::real}},
      {"sum", {apply<Sum<Value>, Sum<Value>::sum>, kOwnKind}},
      {"mean", {apply<Total<Value>, Total<Value>::mean>, ValueKind::real}},
      {"min", {apply<Min, Min::best>, kOwnKind}},
      {"max", {apply<Max, Max::best>, kOwnKind}},
      {"var", {apply<Moments<Value>, Moments<Value>::var>, ValueKind::real}},
      {"std", {apply<Moments<Value>, Moments<Value>::std>, ValueKind::real}},
      {"first", {apply<First, First::value>, kOwnKind}},
      {"last", {apply<Last, Last::value>, kOwnKind}},
      {"median", {apply<Median<Value>, Median<Value>::median>, ValueKind::real}},
  });
  const Entry entry = find_named(kAggregates, "aggregate", name);
  entry.apply(query, evaluation);
  return entry.result;
}

extern template struct BuiltinTable<double, Axis::rows>;
extern template struct BuiltinTable<double, Axis::time>;
extern template struct BuiltinTable<MaybeInteger, Axis::rows>;
extern template struct BuiltinTable<MaybeInteger, Axis::time>;

}  // namespace headrace::detail
