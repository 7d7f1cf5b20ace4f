#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "headrace/builder/function_nodes.hpp"
#include "headrace/builder/signatures.hpp"
#include "headrace/builder/state_node.hpp"
#include "headrace/builder/windowed.hpp"
#include "headrace/pattern/join_node.hpp"
#include "headrace/pattern/key_encoder.hpp"
#include "headrace/pattern/key_router.hpp"

namespace headrace {

/// Joins rows for which the right one's time less the left one's is in this range, bounds included.
struct Between {
  std::int64_t lower;
  std::int64_t upper;
};

/// Joins rows once for each time window that holds both.
struct SameWindow {
  std::int64_t length;
  std::int64_t slide = length;
  std::int64_t origin = 0;
};

namespace detail {

struct Unkeyed {
  NoKey operator()(const auto& /*tuple*/) const noexcept { return {}; }
};

template <class T>
concept NotNumber = !std::convertible_to<T, std::int64_t>;

}  // namespace detail

/// A stream whose tuples have keys, or have `NoKey`. Each key has its own windows and state.
template <class T, class KeyOf, class Origin = detail::NoMap<T>>
class [[nodiscard]] KeyedStream {
  using Key = detail::ResultOf<KeyOf, T>;
  using Cut = detail::Cut;
  static constexpr bool kKeyed = !std::same_as<Key, NoKey>;

 public:
  /// Window `k` of a key holds its tuples number `k * slide` to `k * slide + length - 1`.
  auto count_windows(std::int64_t length, std::int64_t slide) const {
    return cut<Cut::rows>({.axis = detail::Axis::rows, .length = length, .slide = slide});
  }
  auto count_windows(std::int64_t length) const { return count_windows(length, length); }

  /// By the times that the rows have. A window starts at every multiple of `slide`.
  auto time_windows(std::int64_t length, std::int64_t slide) const {
    return cut<Cut::time>({.axis = detail::Axis::time, .length = length, .slide = slide}, {},
                          origin_.reading(detail::FromColumn{}, key_of_));
  }
  auto time_windows(std::int64_t length) const { return time_windows(length, length); }

  /// For rows that have no times yet. All three are in the units of `time_of`.
  template <detail::NotNumber TimeOf>
  auto time_windows(TimeOf time_of, std::int64_t length, std::int64_t slide) const {
    static_assert(detail::TimeFunction<TimeOf, T>,
                  "headrace: time_windows() needs a function like std::int64_t(const Tuple&)");
    const detail::WindowSpec window{.axis = detail::Axis::time, .length = length, .slide = slide};
    if constexpr (detail::TimeFunction<TimeOf, T>) {
      return cut<Cut::time>(window, time_reader(time_of), origin_.reading(time_of, key_of_));
    } else {
      return cut<Cut::time>(window);
    }
  }
  template <detail::NotNumber TimeOf>
  auto time_windows(TimeOf time_of, std::int64_t length) const {
    return time_windows(std::move(time_of), length, length);
  }

  /// A key's rows are one session while each is less than `gap` after the one before it in time.
  auto session_windows(std::int64_t gap) const {
    return cut<Cut::sessions>(detail::WindowSpec::of_sessions(gap));
  }
  template <class TimeOf>
  auto session_windows(TimeOf time_of, std::int64_t gap) const {
    static_assert(detail::TimeFunction<TimeOf, T>,
                  "headrace: session_windows() needs a function like std::int64_t(const Tuple&)");
    return cut<Cut::sessions>(detail::WindowSpec::of_sessions(gap),
                              time_reader(std::move(time_of)));
  }

  /// `function` gets a key's state, which starts as `State{}`, with each of that key's tuples.
  template <class Function>
  auto process(Function function) const {
    static_assert(detail::StateFunction<Function, T>,
                  "headrace: process() needs a function like void(State&, const Tuple&, "
                  "Sender<NewTuple>&), whose State is named (not auto) and has a default value");
    if constexpr (detail::StateFunction<Function, T>) {
      using State = detail::Parameter<0, Function, T>;
      using Next = detail::SentBy<detail::Parameter<2, Function, T>>;
      const auto make = [key_of = key_of_, function]() -> detail::NodePtr {
        return std::make_unique<detail::StateNode<T, KeyOf, State, Next, Function>>(key_of,
                                                                                    function);
      };
      return detail::RecipeAccess::build<Stream<Next>>(
          recipe_.then("state", detail::KeyedStage{.inputs = {routed()}, .make = make}));
    }
  }

  /// The result of `function` for each pair of tuples with equal keys. It keeps all tuples.
  template <class Right, class RightKeyOf, class RightOrigin, class Function>
  auto join(const KeyedStream<Right, RightKeyOf, RightOrigin>& right, Function function) const {
    return joined<false>(right, {}, std::move(function));
  }

  template <class Right, class RightKeyOf, class RightOrigin, class Function>
  auto join(const KeyedStream<Right, RightKeyOf, RightOrigin>& right, Between times,
            Function function) const {
    return joined<false>(
        right,
        {.kind = detail::JoinSpec::Kind::interval, .lower = times.lower, .upper = times.upper},
        std::move(function));
  }

  /// Gives `Result`s, whose values are those of `function`.
  template <class Right, class RightKeyOf, class RightOrigin, class Function>
  auto join(const KeyedStream<Right, RightKeyOf, RightOrigin>& right, SameWindow window,
            Function function) const {
    return joined<true>(right,
                        {.kind = detail::JoinSpec::Kind::window,
                         .window = {.axis = detail::Axis::time,
                                    .length = window.length,
                                    .slide = window.slide,
                                    .origin = window.origin}},
                        std::move(function));
  }

 protected:
  KeyedStream(detail::Recipe recipe, KeyOf key_of, Origin origin = {})
      : recipe_(std::move(recipe)), key_of_(std::move(key_of)), origin_(std::move(origin)) {}

  /// Empty for a function of the wrong shape, so that the caller's advice is the only error.
  template <class TimeOf>
  static detail::Query::Factory time_reader([[maybe_unused]] TimeOf time_of) {
    if constexpr (detail::TimeFunction<TimeOf, T>) {
      return detail::factory_of<detail::TimeNode<T, TimeOf>>(std::move(time_of));
    } else {
      return {};
    }
  }

  detail::Recipe recipe_;

 private:
  friend detail::RecipeAccess;
  template <class, class, class>
  friend class KeyedStream;

  template <Cut kCut, class Reader = void>
  auto cut(const detail::WindowSpec& window, detail::Query::Factory read_times = {},
           detail::OnePassReading<Reader> reading = {}) const {
    detail::WindowStage stage{.window = window, .is_keyed = kKeyed};
    if constexpr (kKeyed) {
      stage.code_keys = [key_of = key_of_, length = window.length](bool shared, bool exclusive) {
        auto keys = std::make_shared<detail::KeyDictionary<Key>>(shared, exclusive);
        const auto make_encoder = [key_of, keys, length]() -> detail::NodePtr {
          return std::make_unique<detail::KeyEncoder<T, Key, KeyOf>>(key_of, *keys, length);
        };
        return detail::KeyCoding{.dictionary = keys, .make_encoder = make_encoder};
      };
    }
    return detail::RecipeAccess::build<Windowed<T, Key, kCut, Reader>>(
        recipe_, std::move(stage), std::move(read_times), std::move(reading));
  }

  [[nodiscard]] detail::KeyedStage::Input routed(const detail::TupleType* type = nullptr) const {
    detail::KeyedStage::Input input{.make_router = {}, .type = type};
    if constexpr (kKeyed) {
      input.make_router = [key_of = key_of_](std::size_t workers) -> detail::NodePtr {
        return std::make_unique<detail::KeyRouter<T, KeyOf>>(key_of, workers);
      };
    }
    return input;
  }

  template <bool kInWindows, class Right, class RightKeyOf, class RightOrigin, class Function>
  auto joined(const KeyedStream<Right, RightKeyOf, RightOrigin>& right,
              const detail::JoinSpec& spec, Function function) const {
    constexpr bool kKeysAgree = std::same_as<Key, detail::ResultOf<RightKeyOf, Right>>;
    static_assert(kKeysAgree, "headrace: join() needs keys of the same type on both sides");
    static_assert(detail::JoinFunction<Function, T, Right>,
                  "headrace: join() needs a function like NewTuple(const Left&, const Right&)");
    if constexpr (kKeysAgree && detail::JoinFunction<Function, T, Right>) {
      using Value = detail::JoinedBy<Function, T, Right>;
      using Next = std::conditional_t<kInWindows, Result<Key, Value>, Value>;
      auto pair = [function](const detail::JoinedPair<Key, T, Right>& rows,
                             [[maybe_unused]] const detail::JoinRule& rule,
                             detail::Outgoing<Next>& out) mutable {
        if constexpr (kInWindows) {
          rule.for_common_windows(rows.earlier, rows.later, [&](auto start, auto end) {
            out.push({rows.key, start, end, std::invoke(function, rows.left, rows.right)}, end - 1);
          });
        } else {
          out.push(Value(std::invoke(function, rows.left, rows.right)), rows.later);
        }
      };
      using Join = detail::JoinNode<T, KeyOf, Right, RightKeyOf, Next, decltype(pair)>;
      const auto make = [spec, left_key = key_of_, right_key = right.key_of_,
                         pair]() -> detail::NodePtr {
        return std::make_unique<Join>(spec, left_key, right_key, pair);
      };
      detail::KeyedStage stage{
          .inputs = {routed(), right.routed(&detail::second_input_type<Right>)},
          .make = make,
          .join = spec};
      return detail::RecipeAccess::build<Stream<Next>>(
          recipe_.then("join", std::move(stage), &right.recipe_));
    }
  }

  KeyOf key_of_;
  Origin origin_;
};

}  // namespace headrace
