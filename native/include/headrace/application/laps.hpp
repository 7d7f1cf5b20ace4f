#pragma once

// A trial sends its input in laps, each with later times. The rows stay where they are, and the
// first stages move each into its lap as they read it, which the compiler does in registers and
// only for the fields that they use.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "headrace/builder/stream.hpp"

namespace headrace {
namespace detail {

struct SameInEachLap {
  void operator()(auto& /*tuple*/, std::int64_t /*lap*/) const noexcept {}
};

/// Gives a tuple as it is in the current lap. `Time` gives its time, or is `nullptr`.
template <class T, class Time, class NextLap>
class LapMove {
  static constexpr std::size_t kWord = sizeof(Position);
  static constexpr std::size_t kMostWords = 32;
  static constexpr bool kHasTime = !std::is_null_pointer_v<Time>;

 public:
  /// Whether a copy costs nothing but the fields that are read of it.
  static constexpr bool kIsFree = std::is_trivially_copyable_v<T> && alignof(T) >= kWord &&
                                  sizeof(T) <= kMostWords * kWord && std::is_class_v<NextLap>;

  /// `example` is null only if there are no rows to move.
  LapMove(Time time, NextLap next_lap, [[maybe_unused]] T* example)
      : time_(std::move(time)), next_lap_(std::move(next_lap)) {
    if constexpr (kHasTime && kIsFree) {
      if (example == nullptr) return;
      time_word_ = (reinterpret_cast<std::uintptr_t>(&std::invoke(time_, *example)) -
                    reinterpret_cast<std::uintptr_t>(example)) /
                   kWord;
    }
  }

  void start_lap(LapStart lap) noexcept {
    lap_ = lap;
    if (time_word_ < kWords) shifts_[time_word_] = static_cast<std::uint64_t>(lap.time_shift);
  }

  [[gnu::always_inline]] T operator()(const T& row) {
    T moved = row;
    if constexpr (kHasTime && kIsFree) {
      shift_words(moved, std::make_index_sequence<kWords>());
    } else if constexpr (kHasTime) {
      std::invoke(time_, moved) += lap_.time_shift;
    }
    if (lap_.number != 0) next_lap_(moved, lap_.number);
    return moved;
  }

 private:
  static constexpr std::size_t kWords = kIsFree ? sizeof(T) / kWord : 0;

  /// A store at a place known only at run time would keep the whole tuple in memory. So every word
  /// gets a shift, which is 0 for all but the time.
  template <std::size_t... kWordNumbers>
  [[gnu::always_inline]] void shift_words(T& tuple,
                                          std::index_sequence<kWordNumbers...> /*all*/) const {
    (shift_word(reinterpret_cast<std::byte*>(&tuple) + (kWordNumbers * kWord),
                shifts_[kWordNumbers]),
     ...);
  }

  [[gnu::always_inline]] static void shift_word(std::byte* place, std::uint64_t shift) noexcept {
    std::uint64_t word = 0;
    std::memcpy(&word, place, kWord);
    word += shift;
    std::memcpy(place, &word, kWord);
  }

  Time time_;
  NextLap next_lap_;
  LapStart lap_;
  std::size_t time_word_ = kWords;
  std::array<std::uint64_t, kWords> shifts_{};
};

/// `Function`, for rows that are yet to be moved into their lap.
template <class T, class Move, class Function>
struct InLap {
  void start_lap(LapStart lap) noexcept { move.start_lap(lap); }

  [[gnu::always_inline]] auto operator()(const T& row) {
    const T moved = move(row);
    return std::invoke(function, moved);
  }

  Move move;
  Function function;
};

/// A moved tuple lasts only for the call, so nothing may point into it.
template <class Function, class T>
concept OwningFunction = TupleFunction<Function, T> && !std::is_pointer_v<ResultOf<Function, T>> &&
                         !std::ranges::borrowed_range<ResultOf<Function, T>>;

}  // namespace detail

/// A `Stream` of a trial's input. Its `filter`, `event_time` and `map` read the rows in place. Any
/// other stage gets copies.
template <class T, class Move>
class [[nodiscard]] Lapped : public Mapped<T, Move> {
 public:
  Lapped(const Stream<T>& unmoved, Move move)
      : Mapped<T, Move>(unmoved, "", std::move(move)), unmoved_(unmoved) {}

  template <class Predicate>
  auto filter(Predicate keeps) const {
    if constexpr (Move::kIsFree && std::predicate<Predicate&, const T&>) {
      using Filter = detail::FilterNode<T, InLap<Predicate>>;
      const detail::StatelessStage stage{detail::factory_of<Filter>(in_lap(std::move(keeps))),
                                         moved()};
      return Lapped(
          detail::stream_from<T>(detail::recipe_of(unmoved()).then("filter", stage).ends.front()),
          *this->function_);
    } else {
      return Stream<T>::filter(std::move(keeps));
    }
  }

  template <class TimeOf>
  auto event_time(TimeOf time_of, std::int64_t lateness = 0) const {
    if constexpr (Move::kIsFree && detail::TimeFunction<TimeOf, T>) {
      return Lapped(unmoved().event_time(in_lap(std::move(time_of)), lateness), *this->function_);
    } else {
      return Stream<T>::event_time(std::move(time_of), lateness);
    }
  }

  template <class Function>
  auto map(Function function) const {
    if constexpr (Move::kIsFree && detail::OwningFunction<Function, T>) {
      return Mapped<T, InLap<Function>>(unmoved(), "map", in_lap(std::move(function)), moved());
    } else {
      return Stream<T>::map(std::move(function));
    }
  }

  Lapped named(std::string name) const {
    return Lapped(unmoved().named(std::move(name)), *this->function_);
  }

  Stream<T> parallelism(std::size_t count) const { return unmoved().parallelism(count); }

 private:
  template <class Function>
  using InLap = detail::InLap<T, Move, Function>;

  [[nodiscard]] detail::StagePtr moved() const { return this->recipe_.ends.front(); }

  [[nodiscard]] const Stream<T>& unmoved() const {
    if (this->is_last()) return unmoved_;
    throw std::invalid_argument(
        "declare a stream that is given another's value as a Stream<Tuple>");
  }

  template <class Function>
  [[nodiscard]] auto in_lap(Function function) const {
    return InLap<Function>{*this->function_, std::move(function)};
  }

  Stream<T> unmoved_;
};

}  // namespace headrace
