#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <utility>

#include "headrace/builder/stream.hpp"

namespace headrace {
namespace detail {

template <class T>
Stream<T> stream_of(std::size_t sources, Query::SourceFactory make_source) {
  return stream_from<T>(source_stage(sources, std::move(make_source), sizeof(T)));
}

}  // namespace detail

/// `count` sources, each with a thread and a copy of `function`, which also gets its number.
template <class Function>
auto sources(std::size_t count, Function function) {
  static_assert(
      detail::SourceFunction<Function, std::size_t>,
      "headrace: sources() needs a function like void(Sender<Tuple>&, std::size_t index)");
  if constexpr (detail::SourceFunction<Function, std::size_t>) {
    using T = detail::SentBy<detail::FirstParameter<Function>>;
    return detail::stream_of<T>(
        count, [function](std::size_t index, std::size_t block) -> detail::NodePtr {
          return std::make_unique<detail::FunctionSource<T, Function>>(function, index, block);
        });
  }
}

/// The stream of what `function` sends. It ends when the function returns.
template <class Function>
auto source(Function function) {
  static_assert(detail::SourceFunction<Function>,
                "headrace: source() needs a function like void(Sender<Tuple>&)");
  if constexpr (detail::SourceFunction<Function>) {
    return sources(1, [function](detail::FirstParameter<Function>& sender,
                                 std::size_t /*index*/) mutable { function(sender); });
  }
}

/// The stream of a container's items. It is not copied, and must outlive every run.
template <std::ranges::input_range Range>
auto from(const Range& range) {
  using T = std::ranges::range_value_t<Range>;
  if constexpr (std::ranges::contiguous_range<const Range> &&
                std::ranges::sized_range<const Range>) {
    return detail::stream_of<T>(
        1, [&range](std::size_t /*index*/, std::size_t block) -> detail::NodePtr {
          return std::make_unique<detail::SpanSource<T>>(std::span<const T>(range), block);
        });
  } else {
    return source([&range](Sender<T>& sender) {
      for (const auto& tuple : range) sender.send(tuple);
    });
  }
}

/// A temporary would be gone before the run.
template <class Range>
void from(const Range&& range) = delete;

}  // namespace headrace
