#pragma once

// What a user's function of tuples must be like, for each call of the builders.

#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <tuple>
#include <type_traits>

#include "headrace/builder/functions.hpp"
#include "headrace/builder/sender.hpp"

namespace headrace::detail {

template <class Function, class T>
concept KeyFunction = TupleFunction<Function, T> && requires(const ResultOf<Function, T>& key) {
  { std::hash<ResultOf<Function, T>>{}(key) } -> std::convertible_to<std::size_t>;
  { key == key } -> std::convertible_to<bool>;
};

template <class Function, class T>
concept TimeFunction = TupleFunction<Function, T> && std::integral<ResultOf<Function, T>>;

template <class Function, class T>
concept RangeFunction =
    std::invocable<Function&, const T&> && std::ranges::input_range<ResultOf<Function, T>> &&
    Tuple<std::ranges::range_value_t<ResultOf<Function, T>>>;

template <class Function, class Left, class Right>
using JoinedBy = std::remove_cvref_t<std::invoke_result_t<Function&, const Left&, const Right&>>;

template <class Function, class Left, class Right>
concept JoinFunction = Tuple<JoinedBy<Function, Left, Right>>;

template <class Result, class... Parameters>
std::tuple<Parameters...> parameters(const std::function<Result(Parameters...)>&);
template <class Result, class Lambda, class... Parameters>
std::tuple<Parameters...> parameters(Result (Lambda::*)(Parameters...));
template <class Result, class Lambda, class... Parameters>
std::tuple<Parameters...> parameters(Result (Lambda::*)(Parameters...) const);

/// A lambda may have one `auto`, which is taken to be its tuple.
template <class Function, class T>
auto parameters_of() {
  if constexpr (requires(Function function) { std::function(function); }) {
    return std::type_identity<decltype(parameters(std::function(std::declval<Function>())))>{};
  } else if constexpr (requires { parameters(&Function::template operator()<T>); }) {
    return std::type_identity<decltype(parameters(&Function::template operator()<T>))> {};
  } else {
    return std::type_identity<std::tuple<>>{};
  }
}

template <std::size_t kIndex, class Function, class T>
  requires(kIndex < std::tuple_size_v<typename decltype(parameters_of<Function, T>())::type>)
using Parameter = std::remove_reference_t<
    std::tuple_element_t<kIndex, typename decltype(parameters_of<Function, T>())::type>>;

template <class T>
T tuple_sent_by(Sender<T>*);

/// The tuple type of a `Sender`.
template <class AnySender>
using SentBy = decltype(tuple_sent_by(std::declval<AnySender*>()));

template <class Function, class... Index>
concept SourceFunction =
    std::invocable<Function&, Sender<SentBy<FirstParameter<Function>>>&, Index...>;

template <class Function, class T>
concept SendingFunction =
    std::invocable<Function&, const T&, Sender<SentBy<Parameter<1, Function, T>>>&>;

/// A function that could take its state by value or as const would change nothing.
template <class Function, class State, class T, class Out>
concept UpdatesAndSends = std::invocable<Function&, State&, const T&, Out&> &&
                          !std::invocable<Function&, const State&, const T&, Out&> &&
                          std::default_initializable<State> && std::move_constructible<State>;

template <class Function, class T>
concept StateFunction = UpdatesAndSends<Function, Parameter<0, Function, T>, T,
                                        Sender<SentBy<Parameter<2, Function, T>>>>;

}  // namespace headrace::detail
