#pragma once

// Several results of each window, in one pass. `Statistics` is an aggregate that also has
//   Result                        an array of `Cell`s
//   Result finish(const State&)   all of them but the quantiles
//   std::span<const Quantile> quantiles()
//   double value_of(const Input&, const Quantile&)

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "headrace/pattern/aggregate_function.hpp"
#include "headrace/window/sliding_quantile.hpp"

namespace headrace::detail {

struct Quantile {
  double level;
  std::size_t place;  ///< in the result
  std::size_t column;
};

/// A quantile has no summary, so a part of a window is all its rows, missing values included.
template <class Row>
struct AllRows {
  using Input = Row;
  using State = std::vector<Row>;
  static constexpr bool kStateGrows = true;  // so nothing is sliced, and the axis does not matter

  static void add(State& rows, const Row& row) { rows.push_back(row); }
  static void merge(State& rows, const State& later) {
    rows.insert(rows.end(), later.begin(), later.end());
  }
  static State fold(std::span<const Row> rows) { return {rows.begin(), rows.end()}; }
};

/// The evaluator of statistics among which are quantiles. `Item` is a row, or a part of a window.
template <class Statistics, class Item>
struct WithQuantiles {
  using Input = Item;
  using Output = typename Statistics::Result;
  using Row = typename Statistics::Input;
  static constexpr bool kMayBeSlow = true;

  struct Key {
    typename TwoStacks<Statistics>::Key slices;
    std::vector<SlidingQuantile> quantiles;
  };

  void open(Key& key, std::uint32_t already_open, std::uint32_t overlap) {
    stacks.open(key.slices, already_open, overlap);
    if (key.quantiles.empty()) {
      for (const Quantile& quantile : wanted()) key.quantiles.emplace_back(quantile.level);
    }
    for (SlidingQuantile& sliding : key.quantiles) sliding.open(overlap);
  }

  void add(Key& key, const Row& row) {
    stacks.add(key.slices, row);
    add_to_quantiles(key, row);
  }

  /// Only the rows within a part are in order, so each part is folded on its own.
  void add(Key& key, const std::vector<Row>& part) {
    stacks.aggregate.merge(key.slices.newest, fold_rows(stacks.aggregate, part));
    for (const Row& row : part) add_to_quantiles(key, row);
  }

  Output close(Key& key) {
    Output result = stacks.aggregate.finish(stacks.close(key.slices));
    auto sliding = key.quantiles.begin();
    for (const Quantile& quantile : wanted()) result[quantile.place] = (sliding++)->close();
    return result;
  }

  void add_to_quantiles(Key& key, const Row& row) {
    auto sliding = key.quantiles.begin();
    for (const Quantile& quantile : wanted()) {
      (sliding++)->add(stacks.aggregate.value_of(row, quantile));
    }
  }

  [[nodiscard]] std::span<const Quantile> wanted() const { return stacks.aggregate.quantiles(); }

  TwoStacks<Statistics> stacks;
};

/// Its results are those of `statistics`, or `Session`s of them, evaluated in the fastest way.
template <class Statistics>
WindowFunction statistics_function(const Statistics& statistics, const WindowSpec& window) {
  using Row = typename Statistics::Input;
  using State = typename Statistics::State;
  const auto finish = [statistics](const State& state) { return statistics.finish(state); };
  const WithQuantiles<Statistics, Row> of_rows{{statistics}};
  const WithQuantiles<Statistics, std::vector<Row>> of_parts{{statistics}};
  const bool has_quantiles = !statistics.quantiles().empty();
  WindowFunction function;
  if (window.sessions && has_quantiles) {
    function.single = session_operator_of(of_rows);
  } else if (window.sessions) {
    function.single = finished_by<Session<State>>(
        session_operator_of(Joining<Statistics>{statistics}), in_session<State>(finish));
  } else if (has_quantiles) {
    function.single = [of_rows](const WindowTask& task) { return make_operator(task, of_rows); };
    function.first = [](const WindowTask& task) {
      return make_whole_operator(task, AllRows<Row>{});
    };
    function.second = [of_parts](const WindowTask& task) { return make_operator(task, of_parts); };
  } else {
    function = window.axis == Axis::time ? fastest_function<Axis::time>(statistics)
                                         : fastest_function<Axis::rows>(statistics);
    function.single = finished_by<State>(function.single, finish);
    function.second = finished_by<State>(function.second, finish);
  }
  return function;
}

}  // namespace headrace::detail
