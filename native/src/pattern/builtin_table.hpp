#pragma once

// Included by one source file for each kind of value and axis, so that they compile side by side.

#include <array>
#include <span>
#include <string_view>

#include "headrace/pattern/aggregate_function.hpp"
#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/window/aggregates.hpp"

namespace headrace::detail {

// These two serve both kinds of value and both axes.
void use_median(Query& query, ValueKind values, Evaluation evaluation);
void use_ranks(Query& query, ValueKind values, bool last, Evaluation evaluation);

/// Gives the function of `query` its values as `Ranked`; if `reversed`, the last ranks lowest.
void rank_rows(Query& query, ValueKind values, bool reversed);

template <Axis kAxis, class Aggregate, auto kFinish>
void use_aggregate(Query& query, Evaluation evaluation) {
  using OnAxis = std::conditional_t<kAxis == Axis::time, WithRows<Aggregate>, Aggregate>;
  using State = typename OnAxis::State;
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
  if constexpr (kAxis == Axis::time) {
    if (query.window.sessions) {
      function.single = finished_by<Session<State>>(session_operator_of(Joining<OnAxis>{}),
                                                    in_session<State>(finish));
      return;
    }
  }
  if constexpr (std::same_as<typename Aggregate::Input, MaybeInteger>) {
    function = fastest_function<kAxis>(OnAxis{});
  } else {
    function = aggregate_function<kAxis>(OnAxis{}, evaluation);
  }
  function.single = finished_by<State>(function.single, finish);
  function.second = finished_by<State>(function.second, finish);
}

template <class Value, Axis kAxis>
struct BuiltinTable {
  static ValueKind use(Query& query, std::string_view name, Evaluation evaluation);
  static std::vector<std::string> names();

 private:
  static constexpr ValueKind kOwnKind = Real<Value> ? ValueKind::real : ValueKind::integer;

  struct Entry {
    void (*apply)(Query&, Evaluation);
    ValueKind result;
  };

  static std::span<const Named<Entry>> entries();

  template <class Aggregate, auto kFinish>
  static constexpr auto kApply = use_aggregate<kAxis, Aggregate, kFinish>;

  template <bool kLast>
  static void use_outermost(Query& query, Evaluation evaluation) {
    use_ranks(query, kOwnKind, kLast, evaluation);
    if constexpr (kAxis == Axis::rows) {
      if (evaluation != Evaluation::automatic) return;
      // One operator sees a count window's rows in their order, and needs no ranks.
      using Aggregate = Outermost<Value, kLast>;
      query.function.single = finished_by<typename Aggregate::State>(
          [](const WindowTask& task) { return make_sliced_operator<kAxis>(task, Aggregate{}); },
          [](const typename Aggregate::State& state) { return Aggregate::value(state); });
    }
  }

  static void median(Query& query, Evaluation evaluation) {
    use_median(query, kOwnKind, evaluation);
  }
};

template <class Value, Axis kAxis>
auto BuiltinTable<Value, kAxis>::entries() -> std::span<const Named<Entry>> {
  using Min = Extreme<Value, false>;
  using Max = Extreme<Value, true>;
  static constexpr auto kAggregates = std::to_array<Named<Entry>>({
      {"count", {kApply<Total<Value>, Total<Value>::count>, ValueKind::real}},
      {"sum", {kApply<Sum<Value>, Sum<Value>::sum>, kOwnKind}},
      {"mean", {kApply<Total<Value>, Total<Value>::mean>, ValueKind::real}},
      {"min", {kApply<Min, Min::best>, kOwnKind}},
      {"max", {kApply<Max, Max::best>, kOwnKind}},
      {"var", {kApply<Moments<Value>, Moments<Value>::var>, ValueKind::real}},
      {"std", {kApply<Moments<Value>, Moments<Value>::std>, ValueKind::real}},
      {"first", {use_outermost<false>, kOwnKind}},
      {"last", {use_outermost<true>, kOwnKind}},
      {"median", {median, ValueKind::real}},
  });
  return kAggregates;
}

template <class Value, Axis kAxis>
std::vector<std::string> BuiltinTable<Value, kAxis>::names() {
  return names_in(entries());
}

template <class Value, Axis kAxis>
ValueKind BuiltinTable<Value, kAxis>::use(Query& query, std::string_view name,
                                          Evaluation evaluation) {
  const Entry entry = find_named(entries(), "aggregate", name);
  entry.apply(query, evaluation);
  return entry.result;
}

extern template struct BuiltinTable<double, Axis::rows>;
extern template struct BuiltinTable<double, Axis::time>;
extern template struct BuiltinTable<MaybeInteger, Axis::rows>;
extern template struct BuiltinTable<MaybeInteger, Axis::time>;

}  // namespace headrace::detail
