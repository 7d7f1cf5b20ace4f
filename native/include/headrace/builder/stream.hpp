#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <ranges>
#include <utility>

#include "headrace/builder/sender.hpp"
#include "headrace/builder/windowed.hpp"
#include "headrace/pattern/key_encoder.hpp"

namespace headrace {
namespace detail {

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

}  // namespace detail

/// A stream whose tuples have keys, or have `NoKey`, and which can be cut into windows.
template <class T, class Key>
class [[nodiscard]] KeyedStream {
 public:
  /// Window `k` of a key holds its tuples number `k * slide` to `k * slide + length - 1`.
  auto count_windows(std::int64_t length, std::int64_t slide) const {
    return cut<detail::Axis::rows>(recipe_, length, slide);
  }
  auto count_windows(std::int64_t length) const { return count_windows(length, length); }

  /// A window starts at every multiple of `slide`. All three are in the units of `time_of`.
  template <class TimeOf>
  auto time_windows(TimeOf time_of, std::int64_t length, std::int64_t slide) const {
    static_assert(detail::TimeFunction<TimeOf, T>,
                  "headrace: time_windows() needs a function like std::int64_t(const Tuple&)");
    detail::Recipe recipe = recipe_;
    if constexpr (detail::TimeFunction<TimeOf, T>) {
      recipe.read_times = [time_of]() -> detail::NodePtr {
        return std::make_unique<detail::TimeNode<T, TimeOf>>(time_of);
      };
    }
    return cut<detail::Axis::time>(std::move(recipe), length, slide);
  }
  template <class TimeOf>
  auto time_windows(TimeOf time_of, std::int64_t length) const {
    return time_windows(std::move(time_of), length, length);
  }

 protected:
  explicit KeyedStream(detail::Recipe recipe) : recipe_(std::move(recipe)) {}

  detail::Recipe recipe_;

 private:
  friend detail::RecipeAccess;

  template <detail::Axis kAxis>
  static auto cut(detail::Recipe recipe, std::int64_t length, std::int64_t slide) {
    recipe.query.window = {.axis = kAxis, .length = length, .slide = slide};
    return detail::RecipeAccess::build<Windowed<T, Key, kAxis>>(std::move(recipe));
  }
};

/// A stream of tuples. Each source has its own copy of every stage's function. Wherever a function
/// of a tuple is wanted, a pointer to a member serves too.
template <class T>
class [[nodiscard]] Stream : public KeyedStream<T, NoKey> {
  static_assert(detail::Tuple<T>, "headrace: a tuple must be a copyable object");

 public:
  template <class Predicate>
  Stream filter(Predicate keeps) const {
    static_assert(std::predicate<Predicate&, const T&>,
                  "headrace: filter() needs a function like bool(const Tuple&)");
    if constexpr (std::predicate<Predicate&, const T&>) {
      return then<T, detail::FilterNode<T, Predicate>>("filter", std::move(keeps));
    } else {
      return *this;
    }
  }

  template <class Function>
  auto map(Function function) const {
    static_assert(detail::TupleFunction<Function, T>,
                  "headrace: map() needs a function like NewTuple(const Tuple&)");
    if constexpr (detail::TupleFunction<Function, T>) {
      return then<detail::ResultOf<Function, T>, detail::MapNode<T, Function>>("map",
                                                                               std::move(function));
    }
  }

  /// `function` returns a range of any number of tuples.
  template <class Function>
  auto flat_map(Function function) const {
    static_assert(detail::RangeFunction<Function, T>,
                  "headrace: flat_map() needs a function like std::vector<NewTuple>(const Tuple&)");
    if constexpr (detail::RangeFunction<Function, T>) {
      using Item = std::ranges::range_value_t<detail::ResultOf<Function, T>>;
      return then<Item, detail::FlatMapNode<T, Item, Function>>("flat_map", std::move(function));
    }
  }

  /// Keys are kept after their tuples have gone, so a key must own its data.
  template <class KeyOf>
  auto key_by(KeyOf key_of) const {
    static_assert(detail::KeyFunction<KeyOf, T>,
                  "headrace: key_by() needs a function like Key(const Tuple&), whose Key has == "
                  "and a std::hash");
    if constexpr (detail::KeyFunction<KeyOf, T>) {
      using Key = detail::ResultOf<KeyOf, T>;
      static_assert(!std::ranges::borrowed_range<Key>,
                    "headrace: a key outlives its tuple, so it cannot be a view such as "
                    "std::string_view; return a std::string, or a reference to one");
      detail::Recipe recipe = this->recipe_;
      recipe.code_keys = [key_of](const detail::Query& query) {
        auto keys = std::make_shared<detail::KeyDictionary<Key>>(query.sources, query.window.axis);
        const auto make_encoder = [key_of, keys,
                                   length = query.window.length]() -> detail::NodePtr {
          return std::make_unique<detail::KeyEncoder<T, Key, KeyOf>>(key_of, *keys, length);
        };
        return detail::KeyCoding{.dictionary = keys, .make_encoder = make_encoder};
      };
      return detail::RecipeAccess::build<KeyedStream<T, Key>>(std::move(recipe));
    }
  }

 private:
  friend detail::RecipeAccess;

  explicit Stream(detail::Recipe recipe) : KeyedStream<T, NoKey>(std::move(recipe)) {}

  template <class Next, class StageNode, class Function>
  Stream<Next> then(const char* name, Function function) const {
    detail::Recipe recipe = this->recipe_;
    recipe.query.stages.push_back(
        {name, [function]() -> detail::NodePtr { return std::make_unique<StageNode>(function); }});
    return detail::RecipeAccess::build<Stream<Next>>(std::move(recipe));
  }
};

}  // namespace headrace
