#pragma once

// A trial sends its input in laps, each with later times. The rows stay where they are, and the
// first stages move each into its lap as they read it, which the compiler does in registers and
// only for the fields that they use.

#include <array>
#include <bit>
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

  LapMove(Time time, NextLap next_lap) : time_(std::move(time)), next_lap_(std::move(next_lap)) {}

  void start_lap(LapStart lap) noexcept { lap_ = lap; }

  [[gnu::always_inline]] T operator()(const T& row) {
    T moved = later(row, std::make_index_sequence<kIsFree ? sizeof(T) / kWord : 0>());
    if (lap_.number != 0) next_lap_(moved, lap_.number);
    return moved;
  }

 private:
  template <std::size_t... kWords>
  [[gnu::always_inline]] T later(const T& row, std::index_sequence<kWords...> /*all*/) {
    if constexpr (kIsFree) {
      // A store into a copy would keep the whole tuple in memory, so it is made from its words.
      const std::size_t time = word_of_time(row);
      const auto shift = static_cast<std::uint64_t>(lap_.time_shift);
      return std::bit_cast<T>(std::array{(word_of(row, kWords) + (kWords == time ? shift : 0))...});
    } else {
      T moved = row;
      if constexpr (kHasTime) std::invoke(time_, moved) += lap_.time_shift;
      return moved;
    }
  }

  /// For a lambda, the compiler knows it beforehand.
  [[gnu::always_inline]] std::size_t word_of_time([[maybe_unused]] const T& row) {
    if constexpr (kHasTime) {
      const auto& time = std::invoke(time_, const_cast<T&>(row));
      return static_cast<std::size_t>(reinterpret_cast<const std::byte*>(&time) -
                                      reinterpret_cast<const std::byte*>(&row)) /
             kWord;
    } else {
      return kMostWords;
    }
  }

  [[gnu::always_inline]] static std::uint64_t word_of(const T& row, std::size_t number) noexcept {
    std::uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const std::byte*>(&row) + (number * kWord), kWord);
    return word;
  }

  Time time_;
  NextLap next_lap_;
  LapStart lap_;
};

/// `Function`, for rows that are yet to be moved into their lap.
template <class T, class Move, class Function>
struct InLap {
  void start_lap(LapStart lap) noexcept { move.start_lap(lap); }

  [[gnu::always_inline]] auto operator()(const T& row) {
    const T moved = move(row);
    return call(function, moved);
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
      const detail::Recipe filtered = detail::recipe_of(unmoved()).then_stateless(
          "filter", detail::factory_of<Filter>(in_lap(std::move(keeps))), moved());
      return Lapped(detail::stream_from<T>(filtered.ends.front()), *this->function_);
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
