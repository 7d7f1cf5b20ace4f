#pragma once

#include <utility>

#include "headrace/graph/stage_nodes.hpp"
#include "headrace/pattern/evaluation.hpp"
#include "headrace/pattern/query.hpp"
#include "headrace/window/operators.hpp"
#include "headrace/window/sessions.hpp"

namespace headrace::detail {

template <class Aggregate>
NodePtr make_whole_operator(const WindowTask& task, const Aggregate& aggregate) {
  return make_operator(task, Whole<typename Aggregate::Input, Folded<Aggregate>>{{aggregate}});
}

/// All but the unpacker.
template <class Key, class Aggregate, class Reader>
Slicing slicing_of(const Aggregate& aggregate, const Reader& reader) {
  Slicing slicing;
  slicing.slicer = [=](const Windows& windows, const ClockTask& clock) -> NodePtr {
    return std::make_unique<TimeSlicer<Aggregate, Key, Reader>>(windows, aggregate, reader, clock);
  };
  slicing.merger = [=](const Windows& windows) -> NodePtr {
    return std::make_unique<SliceMerger<Aggregate, Key>>(windows, aggregate);
  };
  slicing.second_input = &second_input_type<SlicePart<Key, typename Aggregate::State>>;
  slicing.is_clock = Reader::kReadsTimes;
  return slicing;
}

/// Its results are the aggregate's states. Nothing is compiled for the other evaluations.
template <Axis kAxis, class Aggregate>
WindowFunction fastest_function(const Aggregate& aggregate) {
  WindowFunction function;
  if constexpr (requires { requires Aggregate::kStateGrows; }) {
    function.first = [=](const WindowTask& task) { return make_whole_operator(task, aggregate); };
    function.second = [=](const WindowTask& task) {
      return make_whole_operator(task, Merged<Aggregate>{aggregate});
    };
  } else {
    function.first = [=](const WindowTask& task) {
      return make_sliced_operator<kAxis>(task, aggregate);
    };
    function.second = [=](const WindowTask& task) {
      return make_merging_operator(task, aggregate);
    };
    if constexpr (kAxis == Axis::time) {
      Slicing slicing = slicing_of<KeyId>(aggregate, RowReader<typename Aggregate::Input>{});
      slicing.unpacker = [](Deliveries* /*dictionary*/) -> NodePtr {
        return std::make_unique<IdUnpacker<typename Aggregate::State>>();
      };
      function.by_ids = std::move(slicing);
    }
  }
  function.single = function.first;
  return function;
}

/// Its results are the aggregate's states.
template <Axis kAxis, class Aggregate>
WindowFunction aggregate_function(const Aggregate& aggregate, Evaluation evaluation) {
  if (evaluation == Evaluation::automatic) return fastest_function<kAxis>(aggregate);
  const auto factory = [evaluation]<class Stage>(const Stage& stage) -> OperatorFactory {
    return [=](const WindowTask& task) {
      if (evaluation == Evaluation::whole) return make_whole_operator(task, stage);
      return make_operator(task, Incremental<Stage>{stage});
    };
  };
  return {.single = factory(aggregate),
          .first = factory(aggregate),
          .second = factory(Merged<Aggregate>{aggregate})};
}

template <class Evaluator>
OperatorFactory session_operator_of(const Evaluator& evaluator) {
  return [evaluator](const WindowTask& task) { return make_session_operator(task, evaluator); };
}

/// Its results are `Session`s of the aggregate's states. It cannot be split.
template <class Aggregate>
WindowFunction session_function(const Aggregate& aggregate, Evaluation evaluation) {
  WindowFunction function;
  function.single =
      evaluation == Evaluation::whole
          ? session_operator_of(Whole<typename Aggregate::Input, Folded<Aggregate>>{{aggregate}})
          : session_operator_of(Joining<Aggregate>{aggregate});
  return function;
}

/// Makes each operator of `factory` pass its results, of type `Result`, through `finish`.
template <class Result, class Finish>
OperatorFactory finished_by(OperatorFactory factory, const Finish& finish) {
  return [factory = std::move(factory), finish](const WindowTask& task) {
    return combine(factory(task), make_map<Result>(finish));
  };
}

}  // namespace headrace::detail
