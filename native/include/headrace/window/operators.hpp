#pragma once

// Puts together the nodes that evaluate windows in each of the three ways.

#include <memory>
#include <utility>

#include "headrace/window/aggregate.hpp"
#include "headrace/window/count_operator.hpp"
#include "headrace/window/evaluators.hpp"
#include "headrace/window/row_order.hpp"
#include "headrace/window/slice_parts.hpp"
#include "headrace/window/time_slicer.hpp"
#include "headrace/window/window_operator.hpp"

namespace headrace::detail {

template <class Evaluator>
NodePtr make_operator(const WindowTask& task, Evaluator evaluator) {
  return combine(make_row_orderer(task),
                 std::make_unique<WindowOperator<Evaluator>>(task, std::move(evaluator)));
}

/// Takes rows that are states of `aggregate`.
template <class Aggregate>
NodePtr make_merging_operator(WindowTask task, const Aggregate& aggregate) {
  task.rows_have_positions = task.rows_in_order = true;
  return make_operator(task, TwoStacks<Merged<Aggregate>>{{aggregate}});
}

template <Axis kAxis, class Aggregate>
NodePtr make_sliced_operator(const WindowTask& task, const Aggregate& aggregate) {
  if constexpr (kAxis == Axis::rows) {
    if (CountOperator<Aggregate>::can_do(task)) {
      return std::make_unique<CountOperator<Aggregate>>(task, aggregate);
    }
  } else if (!task.rows_in_order) {
    return combine(combine(std::make_unique<TimeSlicer<Aggregate>>(task.windows, aggregate),
                           std::make_unique<IdUnpacker<typename Aggregate::State>>()),
                   make_merging_operator(task, aggregate));
  }
  return make_operator(task, TwoStacks<Aggregate>{aggregate});
}

}  // namespace headrace::detail
