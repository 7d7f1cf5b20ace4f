#pragma once

#include <cstdint>
#include <utility>

#include "headrace/builder/functions.hpp"
#include "headrace/builder/job.hpp"

namespace headrace {

/// A stream cut into windows, which awaits its function. Each replica calls its own copy of that.
template <class T, class Key, detail::Axis kAxis>
class [[nodiscard]] Windowed {
 public:
  /// Also gives the windows that the end of input leaves incomplete.
  Windowed partial(bool emitted = true) const {
    static_assert(kAxis == detail::Axis::rows, "headrace: partial() is for count windows");
    return with(&detail::WindowSpec::partial, emitted);
  }

  /// A tuple more than this behind the latest of its source is dropped. The default is 0.
  Windowed lateness(std::int64_t time) const {
    static_assert(kAxis == detail::Axis::time, "headrace: lateness() is for time windows");
    return with(&detail::WindowSpec::lateness, time);
  }

  /// A time at which a window starts. The default is 0.
  Windowed origin(std::int64_t time) const {
    static_assert(kAxis == detail::Axis::time, "headrace: origin() is for time windows");
    return with(&detail::WindowSpec::origin, time);
  }

  /// `function` gets the tuples of each window, in order.
  template <class Function>
  auto whole(Function function) const {
    static_assert(detail::WholeFunction<Function, T>,
                  "headrace: whole() needs a function like Value(std::span<const Tuple>)");
    if constexpr (detail::WholeFunction<Function, T>) return unsplit(std::move(function));
  }

  /// `function` updates each window's state, which starts as `State{}`, with its tuples in order.
  template <class Function>
  auto incremental(Function function) const {
    static_assert(detail::IncrementalFunction<Function, T>,
                  "headrace: incremental() needs a function like void(State&, const Tuple&), whose "
                  "State is named (not auto), copyable and has a default value");
    if constexpr (detail::IncrementalFunction<Function, T>) return unsplit(std::move(function));
  }

  /// `first` gives the result of a part of a window, and `second` the window's from those of its
  /// parts. Each is whole or incremental. How a window is split depends on the pattern.
  template <class First, class Second>
  auto two_stage(First first, Second second) const {
    static_assert(detail::WindowFunctionOf<First, T>,
                  "headrace: two_stage() needs a first function like Part(std::span<const Tuple>) "
                  "or void(Part&, const Tuple&)");
    if constexpr (detail::WindowFunctionOf<First, T>) {
      using Part = detail::OutputOf<T, First>;
      static_assert(detail::WindowFunctionOf<Second, Part>,
                    "headrace: two_stage() needs a second function like "
                    "Value(std::span<const Part>) or void(Value&, const Part&)");
      if constexpr (detail::WindowFunctionOf<Second, Part>) {
        return job<detail::OutputOf<Part, Second>, First>(
            detail::two_stage_function<T>(first, second));
      }
    }
  }

  /// For a state that neither the order nor the grouping of tuples changes, and of which `State{}`
  /// stands for none. It takes constant time per tuple, whatever the overlap.
  template <class Add, class Merge>
  auto aggregate(Add add, Merge merge) const {
    static_assert(detail::IncrementalFunction<Add, T>,
                  "headrace: aggregate() needs a first function like void(State&, const Tuple&), "
                  "whose State is named (not auto), copyable and has a default value");
    if constexpr (detail::IncrementalFunction<Add, T>) {
      using State = detail::FirstParameter<Add>;
      constexpr bool kMerges = std::invocable<Merge&, State&, const State&>;
      static_assert(
          kMerges, "headrace: aggregate() needs a second function like void(State&, const State&)");
      if constexpr (kMerges) {
        const detail::UserAggregate<T, Add, Merge> both{std::move(add), std::move(merge)};
        detail::Recipe recipe = recipe_;
        recipe.function = [both](detail::Evaluation evaluation) {
          return detail::aggregate_function<kAxis>(both, evaluation);
        };
        return detail::RecipeAccess::build<Job<Key, State>>(std::move(recipe));
      }
    }
  }

 private:
  friend detail::RecipeAccess;

  explicit Windowed(detail::Recipe recipe) : recipe_(std::move(recipe)) {}

  template <class Field>
  Windowed with(Field detail::WindowSpec::* field, Field value) const {
    Windowed changed = *this;
    changed.recipe_.query.window.*field = value;
    return changed;
  }

  template <class Function>
  auto unsplit(Function function) const {
    return job<detail::OutputOf<T, Function>, Function>(
        {.single = detail::operator_of<T>(std::move(function)), .first = {}, .second = {}});
  }

  template <class Value, class TupleFunction>
  Job<Key, Value> job(detail::WindowFunction function) const {
    detail::Recipe recipe = recipe_;
    recipe.set_only_function(std::move(function), detail::IncrementalFunction<TupleFunction, T>
                                                      ? detail::Evaluation::incremental
                                                      : detail::Evaluation::whole);
    return detail::RecipeAccess::build<Job<Key, Value>>(std::move(recipe));
  }

  detail::Recipe recipe_;
};

}  // namespace headrace
