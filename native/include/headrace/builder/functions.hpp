#pragma once

// Recognises the forms of a user's window function, and makes operators of them.

#include <concepts>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include "headrace/pattern/aggregate_function.hpp"

namespace headrace::detail {

template <class Result, class First, class... Rest>
std::remove_reference_t<First> first_parameter(const std::function<Result(First, Rest...)>&);

/// The type that a function's first parameter refers to; not there for a generic lambda.
template <class Function>
using FirstParameter = decltype(first_parameter(std::function(std::declval<Function>())));

template <class T>
concept Tuple = std::is_object_v<T> && std::copy_constructible<T>;

template <class Function, class T>
concept TupleFunction = std::invocable<Function&, const T&> && Tuple<ResultOf<Function, T>>;

template <class Function, class T>
concept WholeFunction = TupleFunction<Function, std::span<const T>>;

/// A function that could take its state by value or as const would change nothing.
template <class Function, class State, class T>
concept Updates = std::invocable<Function&, State&, const T&> &&
                  !std::invocable<Function&, const State&, const T&> && std::semiregular<State>;

template <class Function, class T>
concept IncrementalFunction = Updates<Function, FirstParameter<Function>, T>;

template <class Function, class T>
concept WindowFunctionOf = IncrementalFunction<Function, T> || WholeFunction<Function, T>;

struct NoMerge {};

template <class T, class Add, class Merge = NoMerge>
struct UserAggregate {
  using Input = T;
  using State = FirstParameter<Add>;

  Add add;
  Merge merge;  // With [[no_unique_address]], Clang 16 crashes on an empty one.
};

template <class T, class Function>
auto evaluator_of(const Function& function) {
  if constexpr (IncrementalFunction<Function, T>) {
    return Incremental<UserAggregate<T, Function>>{{function, {}}};
  } else {
    return Whole<T, Function>{function};
  }
}

template <class T, class Function>
using OutputOf = typename decltype(evaluator_of<T>(std::declval<Function>()))::Output;

template <class T, class Function>
OperatorFactory operator_of(Function function) {
  return [function = std::move(function)](const WindowTask& task) {
    return make_operator(task, evaluator_of<T>(function));
  };
}

/// Under a pattern with one stage, each window is its own only part. A session always is.
template <class T, bool kSessions = false, class First, class Second>
WindowFunction two_stage_function(const First& first, const Second& second) {
  using Part = OutputOf<T, First>;
  const auto of_one_part = [second = second](const Part& part) mutable {
    if constexpr (IncrementalFunction<Second, Part>) {
      FirstParameter<Second> result{};
      second(result, part);
      return result;
    } else {
      return second(std::span(&part, 1));
    }
  };
  WindowFunction function;
  if constexpr (kSessions) {
    function.single = finished_by<Session<Part>>(session_operator_of(evaluator_of<T>(first)),
                                                 in_session<Part>(of_one_part));
  } else {
    function.first = operator_of<T>(first);
    function.second = operator_of<Part>(second);
    function.single = finished_by<Part>(function.first, of_one_part);
  }
  return function;
}

}  // namespace headrace::detail
