#pragma once

// Erases the types of a user's kernel, so that the compiled engine can run it.

#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include "headrace/builder/functions.hpp"

namespace headrace::detail {

inline constexpr std::size_t kMostKernelColumns = 16;

/// Its results are doubles.
struct ErasedKernel {
  const TupleType* tuple = nullptr;
  WindowFunction function;
  OperatorFactory over_sessions;
  bool takes_windows = false;

  /// The result for these tuples, with no engine and from a new copy of the functions.
  std::function<double(std::span<const std::byte> tuples)> sequential;
};

template <class Result, class T>
std::remove_const_t<T> tuple_taken(const std::function<Result(std::span<T>)>&);
template <class Result, class T>
std::remove_const_t<T> tuple_taken(const std::function<Result(const std::span<T>&)>&);
template <class Result, class State, class T>
std::remove_cvref_t<T> tuple_taken(const std::function<Result(State, T)>&);

template <class Function>
using KernelTuple = decltype(tuple_taken(std::function(std::declval<Function>())));

template <class Function>
concept TakesWindows = WholeFunction<Function, KernelTuple<Function>>;

template <class Function>
concept TakesTuples = IncrementalFunction<Function, KernelTuple<Function>>;

struct OnlyDouble {
  template <std::same_as<double> T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class T, std::size_t... kColumns>
consteval bool has_only_doubles(std::index_sequence<kColumns...> /*columns*/) {
  return requires { T{(static_cast<void>(kColumns), OnlyDouble{})...}; };
}

template <class T>
concept RowOfDoubles = std::is_trivially_copyable_v<T> && alignof(T) == alignof(double) &&
                       sizeof(T) <= kMostKernelColumns * sizeof(double) &&
                       has_only_doubles<T>(std::make_index_sequence<sizeof(T) / sizeof(double)>());

struct AsNumber {
  template <class Value>
  double operator()(const Value& value) const {
    static_assert(std::is_arithmetic_v<Value>,
                  "headrace: a kernel's result must be a number; return one, or give "
                  "incremental() or two_stage() a last function like double(const Value&)");
    return static_cast<double>(value);
  }
};

template <class T, class Function>
OutputOf<T, Function> apply_to(std::span<const T> tuples, Function function) {
  if constexpr (IncrementalFunction<Function, T>) {
    OutputOf<T, Function> state{};
    for (const T& tuple : tuples) function(state, tuple);
    return state;
  } else {
    return function(tuples);
  }
}

/// The results of `function`, `over_sessions` and `sequential` are of type `Value`.
template <class First, class Value, class Finish, class Sequential>
ErasedKernel erase_kernel(WindowFunction function, OperatorFactory over_sessions, Finish finish,
                          Sequential sequential) {
  using T = KernelTuple<First>;
  static_assert(RowOfDoubles<T>,
                "headrace: a kernel's tuple must be a double, or an array or struct of up to 16");
  const auto number_of = [finish](const Value& value) mutable { return AsNumber{}(finish(value)); };
  if constexpr (!std::same_as<Value, double> || !std::same_as<Finish, AsNumber>) {
    function.single = finished_by<Value>(std::move(function.single), number_of);
    over_sessions =
        finished_by<Session<Value>>(std::move(over_sessions), in_session<Value>(number_of));
    if (function.second)
      function.second = finished_by<Value>(std::move(function.second), number_of);
  }
  return {.tuple = &kTupleType<T>,
          .function = std::move(function),
          .over_sessions = std::move(over_sessions),
          .takes_windows = !IncrementalFunction<First, T>,
          .sequential = [=](std::span<const std::byte> bytes) {
            auto fresh = number_of;
            return fresh(sequential(
                std::span(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T))));
          }};
}

template <class Function, class Finish>
ErasedKernel one_stage_kernel(Function function, Finish finish) {
  using T = KernelTuple<Function>;
  return erase_kernel<Function, OutputOf<T, Function>>(
      {.single = operator_of<T>(function), .first = {}, .second = {}},
      session_operator_of(evaluator_of<T>(function)), std::move(finish),
      [=](std::span<const T> tuples) { return apply_to(tuples, function); });
}

template <class First, class Second, class Finish>
ErasedKernel two_stage_kernel(First first, Second second, Finish finish) {
  using T = KernelTuple<First>;
  using Part = OutputOf<T, First>;
  return erase_kernel<First, OutputOf<Part, Second>>(
      two_stage_function<T>(first, second),
      two_stage_function<T, /*kSessions=*/true>(first, second).single, std::move(finish),
      [=](std::span<const T> tuples) {
        const Part part = apply_to(tuples, first);
        return apply_to(std::span(&part, 1), second);
      });
}

}  // namespace headrace::detail

namespace headrace {

using Kernel = detail::ErasedKernel;

}  // namespace headrace
