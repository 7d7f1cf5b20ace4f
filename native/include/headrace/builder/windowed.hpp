#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "headrace/builder/functions.hpp"
#include "headrace/builder/one_pass.hpp"
#include "headrace/builder/recipe.hpp"
#include "headrace/builder/results.hpp"

namespace headrace {
namespace detail {
enum class Cut : std::uint8_t { rows, time, sessions };
}  // namespace detail

/// A stream cut into windows, which awaits its function. Each replica calls its own copy of that.
template <class T, class Key, detail::Cut kCut, class Reader = void>
class [[nodiscard]] Windowed {
  static constexpr bool kSessions = kCut == detail::Cut::sessions;
  static constexpr auto kAxis = kCut == detail::Cut::rows ? detail::Axis::rows : detail::Axis::time;

 public:
  /// Also gives the windows that the end of input leaves incomplete.
  Windowed partial(bool emitted = true) const {
    static_assert(kAxis == detail::Axis::rows, "headrace: partial() is for count windows");
    return with(&detail::WindowSpec::partial, emitted);
  }

  /// A tuple more than this behind the latest of its source is dropped. The default is 0.
  Windowed lateness(std::int64_t time) const {
    static_assert(kAxis == detail::Axis::time, "headrace: lateness() is for time windows");
    if (!read_times_) {
      throw std::invalid_argument(
          "these windows take the times that their rows have, and with them the lateness; give it "
          "to event_time()");
    }
    return with(&detail::WindowSpec::lateness, time);
  }

  /// A time at which a window starts. The default is 0.
  Windowed origin(std::int64_t time) const {
    static_assert(kCut == detail::Cut::time, "headrace: origin() is for time windows");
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
        return job<detail::OutputOf<Part, Second>>(
            only_way<First>(detail::two_stage_function<T, kSessions>(first, second)), false);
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
        const auto function = [both, one_pass = one_pass(both)](detail::Evaluation evaluation) {
          if constexpr (kSessions) {
            return detail::session_function(both, evaluation);
          } else {
            detail::WindowFunction all = detail::aggregate_function<kAxis>(both, evaluation);
            if (evaluation == detail::Evaluation::automatic) all.one_pass = one_pass;
            return all;
          }
        };
        return job<State>(function, false);
      }
    }
  }

 private:
  friend detail::RecipeAccess;

  Windowed(detail::Recipe recipe, detail::WindowStage stage, detail::Query::Factory read_times,
           detail::OnePassReading<Reader> reading)
      : recipe_(std::move(recipe)),
        stage_(std::move(stage)),
        read_times_(std::move(read_times)),
        reading_(std::move(reading)) {}

  template <class Aggregate>
  std::optional<detail::Slicing> one_pass([[maybe_unused]] const Aggregate& aggregate) const {
    if constexpr (!std::is_void_v<Reader>) {
      if (reading_.reader != nullptr) {
        return detail::one_pass_of<Key>(aggregate, *reading_.reader, reading_.is_map,
                                        stage_.window.length);
      }
    }
    return std::nullopt;
  }

  template <class Field>
  Windowed with(Field detail::WindowSpec::* field, Field value) const {
    Windowed changed = *this;
    changed.stage_.window.*field = value;
    return changed;
  }

  template <class Function>
  auto unsplit(Function function) const {
    detail::WindowFunction whole;
    if constexpr (kSessions) {
      whole.single = detail::session_operator_of(detail::evaluator_of<T>(function));
    } else {
      whole.single = detail::operator_of<T>(std::move(function));
    }
    return job<detail::OutputOf<T, Function>>(only_way<Function>(std::move(whole)), true);
  }

  template <class TupleFunction>
  static auto only_way(detail::WindowFunction function) {
    return detail::only_function(std::move(function), detail::IncrementalFunction<TupleFunction, T>
                                                          ? detail::Evaluation::incremental
                                                          : detail::Evaluation::whole);
  }

  template <class Value>
  Job<Key, Value> job(std::function<detail::WindowFunction(detail::Evaluation)> function,
                      bool sees_order) const {
    detail::WindowStage stage = stage_;
    stage.function = std::move(function);
    stage.sees_order = sees_order;
    stage.decode = [window = stage.window](detail::Deliveries* dictionary,
                                           detail::Deliveries::Decoder* own) -> detail::NodePtr {
      return std::make_unique<detail::ResultDecoder<Key, Value, kSessions>>(dictionary, own,
                                                                            window);
    };
    const detail::ClockStage clock{read_times_, stage.window.lateness};
    const detail::Recipe timed = read_times_ ? recipe_.then("event_time", clock) : recipe_;
    return detail::RecipeAccess::build<Job<Key, Value>>(timed.then("window", std::move(stage)));
  }

  detail::Recipe recipe_;
  detail::WindowStage stage_;
  detail::Query::Factory read_times_;  // empty if the rows have times, or need none
  detail::OnePassReading<Reader> reading_;
};

}  // namespace headrace
