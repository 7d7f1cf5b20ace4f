#pragma once

// An aggregate has an `Input` and a `State`, of which `State{}` stands for no rows, and
//   add(State&, const Input&)
//   merge(State&, const State& later)
// It may also have `State fold(std::span<const Input>)`, a faster way to add many rows.

#include <cstdint>
#include <span>

namespace headrace::detail {

template <class Aggregate>
typename Aggregate::State fold_rows(Aggregate& aggregate,
                                    std::span<const typename Aggregate::Input> rows) {
  if constexpr (requires { aggregate.fold(rows); }) {
    return aggregate.fold(rows);
  } else {
    typename Aggregate::State state{};
    for (const auto& row : rows) aggregate.add(state, row);
    return state;
  }
}

/// An aggregate as a function of a whole window.
template <class Aggregate>
struct Folded {
  auto operator()(std::span<const typename Aggregate::Input> rows) {
    return fold_rows(aggregate, rows);
  }

  [[no_unique_address]] Aggregate aggregate;
};

/// The aggregate whose rows are another's states: a second stage.
template <class Aggregate>
struct Merged {
  using Input = typename Aggregate::State;
  using State = Input;
  static constexpr bool kRowsAreStates = true;

  void add(State& state, const State& later) { aggregate.merge(state, later); }
  void merge(State& state, const State& later) { aggregate.merge(state, later); }

  [[no_unique_address]] Aggregate aggregate;
};

}  // namespace headrace::detail
