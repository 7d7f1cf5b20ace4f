#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "headrace/window/aggregates.hpp"
#include "row_run.hpp"
#include "summariser.hpp"

namespace headrace::detail {

// A fold has a `column`, a `State`, `State operator()(RowRun&)`, `merge`, and `adder`. That gives a
// function of a row's place and number, which adds a row that has a value to a state of its own.
// Equal folds share their state.

/// One fold's state in the summary of each row of a run.
template <class State>
struct StateOfEach {
  State& operator()(std::size_t place) const noexcept {
    return *reinterpret_cast<State*>(reinterpret_cast<std::byte*>(summaries[place]) + offset);
  }

  SummaryBlock* const* summaries;
  std::size_t offset;
};

inline std::int64_t bits_at(const std::byte* cells, RowNumber row) noexcept {
  std::int64_t bits = 0;
  std::memcpy(&bits, cells + row * sizeof(bits), sizeof(bits));
  return bits;
}

using RealPair [[gnu::vector_size(16)]] = double;

template <class Aggregate>
struct ColumnAggregate {
  using State = typename Aggregate::State;

  State operator()(RowRun& run) const {
    if constexpr (Real<typename Aggregate::Input>) {
      return aggregate.fold(run.reals(*column));
    } else {
      State state{};
      run.for_each_present(*column,
                           adder([&](std::size_t /*place*/) -> State& { return state; }, run));
      return state;
    }
  }
  auto adder(auto state_at, RowRun& /*run*/) const {
    if constexpr (Real<typename Aggregate::Input>) {
      return [state_at, all = column->reals.data()](std::size_t place, RowNumber row) {
        const double value = all[row];
        if (!is_present(value)) __builtin_unreachable();
        Aggregate::add(state_at(place), value);
      };
    } else {
      return [state_at, all = column->integers.data()](std::size_t place, RowNumber row) {
        Aggregate::add(state_at(place), {.value = all[row], .present = true});
      };
    }
  }
  static void merge(State& state, const State& other) { Aggregate::merge(state, other); }
  bool operator==(const ColumnAggregate& other) const { return column == other.column; }

  const ValueColumn* column;
  Aggregate aggregate{};
};

/// Keeps to 64 bits until those overflow.
struct IntegerSum {
  using Input = MaybeInteger;
  struct State {
    std::int64_t low = 0;
    std::int64_t wraps = 0;
  };

  static void add(State& state, MaybeInteger number) {
    std::int64_t low = 0;
    if (__builtin_add_overflow(state.low, number.value, &low)) [[unlikely]] {
      return add_and_wrap(state, number.value);
    }
    state.low = low;
  }
  [[gnu::cold, gnu::noinline]] static void add_and_wrap(State& state, std::int64_t number) {
    state.low = static_cast<std::int64_t>(WideInteger{state.low} + number);
    state.wraps += number < 0 ? -1 : 1;
  }
  static void merge(State& state, const State& other) {
    add(state, {.value = other.low, .present = true});
    state.wraps += other.wraps;
  }
  static Cell sum(const State& state) {
    return Sum<MaybeInteger>::sum(state.wraps * (WideInteger{1} << 64) + state.low);
  }
};

/// The least value and the least of their opposites, which one instruction finds together.
struct RealExtremes {
  using Input = double;
  struct State {
    RealPair least{kMissing<double>, kMissing<double>};
  };

  /// `value` is present.
  static void add(State& state, double value) { lower(state.least, RealPair{value, -value}); }
  static void merge(State& state, const State& other) {
    if (is_present(other.least[0])) lower(state.least, other.least);
  }
  /// A missing `least` fails the comparison, and so gives way.
  static void lower(RealPair& least, RealPair other) { least = least < other ? least : other; }
  [[nodiscard]] State fold(std::span<const double> values) const {
    return {RealPair{folds->min(values), -folds->max(values)}};
  }
  static Cell min(const State& state) { return Cell(state.least[0]); }
  static Cell max(const State& state) { return Cell(-state.least[1]); }

  const VectorFolds* folds = &vector_folds();
};

/// The first or the last value of rows that come in any order. Times that are slightly out of order
/// would make a branch on them a guess.
template <bool kLast>
struct RankedEnd {
  using State = Ranked;
  static constexpr std::int64_t kFlip = kLast ? -1 : 0;

  State operator()(RowRun& run) const {
    const auto rank_of = [](const Ranked& row) {
      return WideInteger{row.time} << 64 | static_cast<std::uint64_t>(row.row);
    };
    WideInteger best = rank_of({});
    run.for_each_present(*column, [&](std::size_t /*place*/, RowNumber row) {
      best = std::min(best, rank_of(ranked(row)));
    });
    const auto row = static_cast<std::int64_t>(best);
    return row == Ranked::kLast ? Ranked{} : ranked(static_cast<RowNumber>(row ^ kFlip));
  }
  auto adder(StateOfEach<State> states, RowRun& /*run*/) const {
    return [states, *this](std::size_t place, RowNumber number) {
      const Ranked row = ranked(number);
      Ranked& end = states(place);
      if constexpr (kLast) {
        Ranked unused;
        const std::array choices{&unused, &end};
        *choices[row.time <= end.time ? 1 : 0] = row;
      } else if (row.time < end.time) [[unlikely]] {
        end = row;
      }
    };
  }
  [[nodiscard]] Ranked ranked(RowNumber row) const {
    return {.bits = bits_at(cells, row),
            .time = times[row] ^ kFlip,
            .row = static_cast<std::int64_t>(row) ^ kFlip};
  }
  static void merge(State& state, const State& other) { Earliest::merge(state, other); }
  bool operator==(const RankedEnd&) const = default;

  const ValueColumn* column;
  const Position* times;
  const std::byte* cells = column->bytes();
};

/// The first and the last value of rows that come in order. Of a run it reads two, unless those
/// are missing.
struct OrderedEnds {
  static constexpr RowNumber kNoRow = std::numeric_limits<RowNumber>::max();

  struct End {
    std::int64_t bits = std::bit_cast<std::int64_t>(kMissing<double>);
    RowNumber row = kNoRow;
  };
  struct State {
    End first;
    End last;
  };

  State operator()(RowRun& run) const {
    const std::span rows = run.rows();
    const auto has_value = [this](RowNumber row) { return is_present(column->real_at(row)); };
    const auto first = std::ranges::find_if(rows, has_value);
    if (first == rows.end()) return {};
    const RowNumber last = *std::ranges::find_if(rows.rbegin(), rows.rend(), has_value);
    return {{bits_at(column->bytes(), *first), *first}, {bits_at(column->bytes(), last), last}};
  }
  auto adder(StateOfEach<State> states, RowRun& /*run*/) const {
    return [states, cells = column->bytes()](std::size_t place, RowNumber row) {
      State& state = states(place);
      const End end{bits_at(cells, row), row};
      state.last = end;
      if (state.first.row == kNoRow) [[unlikely]] {
        state.first = end;
      }
    };
  }
  static void merge(State& state, const State& other) {
    if (other.first.row < state.first.row) state.first = other.first;
    if (other.last.row + 1 > state.last.row + 1) state.last = other.last;  // no row wraps to 0
  }
  template <bool kLast>
  static Cell value(const State& state) {
    const End& end = kLast ? state.last : state.first;
    return Cell(MaybeInteger{.value = end.bits, .present = end.row != kNoRow});
  }
  bool operator==(const OrderedEnds&) const = default;

  const ValueColumn* column;
};

/// Skips the rows in which the value or the weight is missing.
struct WeightedMean {
  /// The wide sums hold any product of two doubles, but are slow. They take only what the others
  /// could lose.
  struct State {
    RealPair sum_and_weight{};
    long double wide_sum = 0;
    long double wide_weight = 0;
  };

  State operator()(RowRun& run) const {
    const std::span<const double> values = run.reals(*column);
    const std::span<const double> all_weights = run.reals(*weights);
    std::array<double, RowRun::kLongest> products;
    std::array<double, RowRun::kLongest> counted;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double weight = all_weights[row];
      const double product = values[row] * weight;
      products[row] = product;
      counted[row] = is_present(product) ? weight : 0;
    }
    const double sum = folds->sum({products.data(), values.size()});
    const double weight = folds->sum({counted.data(), values.size()});
    // Beside a larger sum, products that underflowed make no difference.
    if (is_moderate(sum) && is_moderate(weight)) return {RealPair{sum, weight}};
    State state;
    for (std::size_t row = 0; row < values.size(); ++row) {
      add(state, values[row], all_weights[row], is_moderate(all_weights[row]));
    }
    return state;
  }
  auto adder(StateOfEach<State> states, RowRun& run) const {
    const double* const values = run.reals(*column).data();
    return
        [states, values, all = run.reals(*weights).data()](std::size_t place, RowNumber /*row*/) {
          add(states(place), values[place], all[place], is_moderate(all[place]));
        };
  }
  static void add(State& state, double value, double weight, bool is_weight_moderate) {
    const double product = value * weight;
    if (is_moderate(product) && is_weight_moderate) [[likely]] {
      state.sum_and_weight += RealPair{product, weight};
    } else if (weight != 0 && is_present(product)) {
      state.wide_sum += static_cast<long double>(value) * weight;
      state.wide_weight += weight;
    }
  }
  /// From 2^-900 to 2^900 in size: it has all its digits, and no sum of such overflows.
  static bool is_moderate(double number) {
    constexpr std::uint64_t kUnit = std::uint64_t{1} << 53;  // of the exponent, without the sign
    return 2 * std::bit_cast<std::uint64_t>(number) - (1023 - 900) * kUnit < 1800 * kUnit;
  }
  static void merge(State& state, const State& other) {
    state.sum_and_weight += other.sum_and_weight;
    if (other.wide_sum == 0 && other.wide_weight == 0) return;
    state.wide_sum += other.wide_sum;
    state.wide_weight += other.wide_weight;
  }
  static Cell mean(const State& state) {
    const auto quotient = [](auto sum, auto weight) {
      return Cell(weight != 0 ? static_cast<double>(sum / weight) : kMissing<double>);
    };
    const RealPair narrow = state.sum_and_weight;
    if (state.wide_sum == 0 && state.wide_weight == 0) return quotient(narrow[0], narrow[1]);
    return quotient(state.wide_sum + narrow[0], state.wide_weight + narrow[1]);
  }
  bool operator==(const WeightedMean&) const = default;

  const ValueColumn* column;
  const ValueColumn* weights;
  const VectorFolds* folds = &vector_folds();
};

/// Of real values by integers that are all present, which need no array and no check.
struct WholeWeightedMean : WeightedMean {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a fold is called by its own type
  auto adder(StateOfEach<State> states, RowRun& /*run*/) const {
    return [states, values = column->reals.data(), all = weights->integers.data()](
               std::size_t place, RowNumber row) {
      add(states(place), values[row], static_cast<double>(all[row]), true);
    };
  }
};

}  // namespace headrace::detail
