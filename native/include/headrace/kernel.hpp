#pragma once

// A window function of your own as a workload: a file that includes this, and defines
// `make_kernel`, runs with `headrace sweep workload=FILE.cpp`.

#include <span>
#include <utility>

#include "headrace/builder/kernel_forms.hpp"
#include "headrace/builder/kernel_params.hpp"

#ifdef _GLIBCXX_DEBUG
#error "headrace: _GLIBCXX_DEBUG changes the containers that a kernel shares with the engine"
#endif

namespace headrace {

// A tuple is a double, or an array or struct of up to 16. Each replica calls its own copy of the
// functions. `finish` turns a window's value into a number, and can be left out if it is one.

/// `function` gets the tuples of each window, in order, and returns a number.
template <class Function>
Kernel whole(Function function) {
  static_assert(detail::TakesWindows<Function>,
                "headrace: whole() needs a function like double(std::span<const double>), whose "
                "parameter is not auto");
  return detail::one_stage_kernel(std::move(function), detail::AsNumber{});
}

/// `add` updates each window's state, which starts as `State{}`, with its tuples in order.
template <class Add, class Finish = detail::AsNumber>
Kernel incremental(Add add, Finish finish = {}) {
  static_assert(detail::TakesTuples<Add>,
                "headrace: incremental() needs a function like void(State&, double), whose "
                "parameters are not auto, and whose State is copyable and has a default value");
  return detail::one_stage_kernel(std::move(add), std::move(finish));
}

/// `first` gives the value of a part of a window, and `second` the window's from those of its
/// parts. Each is whole or incremental. Only such a kernel runs under pane_farm and win_mapreduce.
template <class First, class Second, class Finish = detail::AsNumber>
Kernel two_stage(First first, Second second, Finish finish = {}) {
  static_assert(detail::TakesWindows<First> || detail::TakesTuples<First>,
                "headrace: two_stage() needs a first function like Part(std::span<const double>) "
                "or void(Part&, double), whose parameters are not auto");
  static_assert(
      detail::WindowFunctionOf<Second, detail::OutputOf<detail::KernelTuple<First>, First>>,
      "headrace: two_stage() needs a second function like Value(std::span<const Part>) or "
      "void(Value&, const Part&)");
  return detail::two_stage_kernel(std::move(first), std::move(second), std::move(finish));
}

}  // namespace headrace

/// Yours to define. It is called once in each trial, before the clock starts.
[[gnu::visibility("default")]] headrace::Kernel make_kernel(const headrace::Params& params) asm(
    "headrace_make_kernel");
