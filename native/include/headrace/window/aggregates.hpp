#pragma once

// The built-in aggregates. `Value` is `double` or `MaybeInteger`; a missing value is skipped.

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>

#include "headrace/window/aggregate.hpp"
#include "headrace/window/values.hpp"
#include "headrace/window/vector_folds.hpp"

namespace headrace::detail {

template <class Value>
concept Real = std::same_as<Value, double>;

/// No sum of fewer than 2^64 integers overflows this.
template <class Value>
using SumOf = std::conditional_t<Real<Value>, double, WideInteger>;

template <class Value>
struct Sum {
  using Input = Value;
  using State = SumOf<Value>;

  static void add(State& sum, Value value) {
    if (is_present(value)) sum += number_of(value);
  }
  static void merge(State& sum, State later) { sum += later; }
  [[nodiscard]] State fold(std::span<const Value> values) const
    requires Real<Value>
  {
    return folds->sum(values);
  }

  static Cell sum(State sum) {
    if constexpr (Real<Value>) {
      return Cell(sum);
    } else {
      const auto narrow = static_cast<std::int64_t>(sum);
      if (narrow != sum) throw std::overflow_error("a window's sum does not fit a 64-bit integer");
      return Cell(MaybeInteger{.value = narrow, .present = true});
    }
  }

  const VectorFolds* folds = &vector_folds();
};

template <class Value>
struct Total {
  using Input = Value;
  struct State {
    SumOf<Value> sum = 0;
    std::int64_t count = 0;
  };

  static void add(State& total, Value value) {
    if (is_present(value)) merge(total, {.sum = number_of(value), .count = 1});
  }
  static void merge(State& total, const State& later) {
    total.sum += later.sum;
    total.count += later.count;
  }
  [[nodiscard]] State fold(std::span<const Value> values) const
    requires Real<Value>
  {
    const auto [sum, count] = folds->total(values, 0);
    return {.sum = sum, .count = count};
  }

  static Cell count(const State& total) { return Cell(static_cast<double>(total.count)); }
  static Cell mean(const State& total) {
    if (total.count == 0) return Cell(kMissing<double>);
    return Cell(static_cast<double>(total.sum) / static_cast<double>(total.count));
  }

  const VectorFolds* folds = &vector_folds();
};

template <class Value, bool kLargest>
struct Extreme {
  using Input = Value;
  struct State {
    Value best = kMissing<Value>;
  };

  static void add(State& state, Value value) {
    if (!is_present(value)) return;
    if constexpr (Real<Value>) {
      // A missing best fails either comparison, and so gives way. This is one instruction.
      const bool stays = kLargest ? state.best > value : state.best < value;
      state.best = stays ? state.best : value;
    } else {
      const std::int64_t old = state.best.present ? state.best.value : value.value;
      state.best = {.value = kLargest ? std::max(old, value.value) : std::min(old, value.value),
                    .present = true};
    }
  }
  static void merge(State& state, const State& later) { add(state, later.best); }
  [[nodiscard]] State fold(std::span<const Value> values) const
    requires Real<Value>
  {
    return {kLargest ? folds->max(values) : folds->min(values)};
  }

  static Cell best(const State& state) { return Cell(state.best); }

  const VectorFolds* folds = &vector_folds();
};

/// Welford's and Chan's updates, on each value less the first. Without that shift, the mean's
/// rounding under a large offset would spoil the seventh digit.
template <class Value>
struct Moments {
  using Input = Value;
  using Number = decltype(number_of(Value{}));
  struct State {
    double count = 0;
    Number shift = 0;
    double mean = 0;
    double squares = 0;
  };

  static void add(State& state, Value value) {
    if (!is_present(value)) return;
    if (state.count == 0) state.shift = number_of(value);
    const double shifted = difference(number_of(value), state.shift);
    const double deviation = shifted - state.mean;
    state.mean += deviation / ++state.count;
    state.squares += deviation * (shifted - state.mean);
  }

  static void merge(State& state, const State& later) {
    if (later.count == 0) return;
    if (state.count == 0) {
      state = later;
      return;
    }
    const double gap = difference(later.shift, state.shift) + (later.mean - state.mean);
    const double step = gap * (later.count / (state.count + later.count));
    state.squares += later.squares + gap * step * state.count;
    state.mean += step;
    state.count += later.count;
  }

  [[nodiscard]] State fold(std::span<const Value> values) const
    requires Real<Value>
  {
    const auto first = std::ranges::find_if(values, [](double x) { return is_present(x); });
    if (first == values.end()) return {};
    const auto [sum, count] = folds->total(values, *first);
    const double mean = sum / static_cast<double>(count);
    return {.count = static_cast<double>(count),
            .shift = *first,
            .mean = mean,
            .squares = folds->squares(values, *first, mean)};
  }

  static Cell var(const State& state) {
    return Cell(state.count > 1 ? state.squares / (state.count - 1) : kMissing<double>);
  }
  static Cell std(const State& state) { return Cell(std::sqrt(var(state).real())); }

  static double difference(Number value, Number shift) {
    return static_cast<double>(SumOf<Value>{value} - shift);
  }

  const VectorFolds* folds = &vector_folds();
};

/// The first or the last value, of rows that are added in their order.
template <class Value, bool kLast>
struct Outermost {
  using Input = Value;
  struct State {
    Value value = kMissing<Value>;
  };

  static void add(State& state, Value value) {
    const bool replaces = kLast ? is_present(value) : !is_present(state.value);
    if constexpr (Real<Value>) {
      // A branch would be missed at the start of each slice.
      const auto old = std::bit_cast<std::uint64_t>(state.value);
      const std::uint64_t change = old ^ std::bit_cast<std::uint64_t>(value);
      state.value = std::bit_cast<double>(old ^ (change & -static_cast<std::uint64_t>(replaces)));
    } else if (replaces) {
      state.value = value;
    }
  }
  static void merge(State& state, const State& later) { add(state, later.value); }
  static State fold(std::span<const Value> values) {
    for (std::size_t skipped = 0; skipped < values.size(); ++skipped) {
      const Value value = values[kLast ? values.size() - 1 - skipped : skipped];
      if (is_present(value)) return {value};
    }
    return {};
  }

  static Cell value(const State& state) { return Cell(state.value); }
};

/// The value of the lowest rank, in whatever order rows are added.
struct Earliest {
  using Input = Ranked;
  using State = Ranked;

  static void add(State& state, const Ranked& row) {
    if (std::pair(row.time, row.row) < std::pair(state.time, state.row)) state = row;
  }
  static void merge(State& state, const State& other) { add(state, other); }

  static Cell value(const State& state) {
    return Cell(MaybeInteger{.value = state.bits, .present = state.row != Ranked::kLast});
  }
};

/// An aggregate that also counts its rows, missing values included.
template <class Aggregate>
struct WithRows {
  using Input = typename Aggregate::Input;
  struct State {
    typename Aggregate::State inner{};
    std::int64_t rows = 0;
  };

  void add(State& state, const Input& row) {
    aggregate.add(state.inner, row);
    ++state.rows;
  }
  void merge(State& state, const State& later) {
    aggregate.merge(state.inner, later.inner);
    state.rows += later.rows;
  }
  State fold(std::span<const Input> rows) {
    return {.inner = fold_rows(aggregate, rows), .rows = std::ssize(rows)};
  }

  [[no_unique_address]] Aggregate aggregate;
};

}  // namespace headrace::detail
