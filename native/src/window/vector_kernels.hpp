#pragma once

// Included by one source file per instruction set, each compiled with its own flags and its own
// vector width. The kernels call no library function that does arithmetic: the linker could keep
// this file's copy of one for the whole program, and a lesser CPU would then fault on it.

#include <cstddef>
#include <cstdint>
#include <span>

#include "headrace/window/vector_folds.hpp"

namespace headrace::detail {

extern const VectorFolds kAvx2Folds;
extern const VectorFolds kAvx512Folds;

template <std::size_t kBytes>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef double Type __attribute__((vector_size(kBytes)));
};

template <std::size_t kBytes>
struct Kernels {
  using Values = std::span<const double>;
  using Vector = typename VectorOf<kBytes>::Type;

  static constexpr std::size_t kLanes = kBytes / sizeof(double);
  static constexpr double kInfinity = __builtin_inf();
  static constexpr double kMissing = __builtin_nan("");

  /// `step` takes an accumulator and values, as vectors or alone. Four accumulators hide its
  /// latency.
  template <class Step, class Join>
  [[gnu::always_inline]] static double fold(Values values, double start, Step step, Join join) {
    const double* next = values.data();
    std::size_t left = values.size();
    const auto load = [&](std::size_t vector) {
      Vector loaded;
      __builtin_memcpy(&loaded, next + vector * kLanes, kBytes);
      return loaded;
    };
    Vector a = Vector{} + start;
    if (left >= 4 * kLanes) {
      Vector b = a;
      Vector c = a;
      Vector d = a;
      for (; left >= 4 * kLanes; left -= 4 * kLanes, next += 4 * kLanes) {
        a = step(a, load(0));
        b = step(b, load(1));
        c = step(c, load(2));
        d = step(d, load(3));
      }
      a = join(join(a, b), join(c, d));
    }
    for (; left >= kLanes; left -= kLanes, next += kLanes) a = step(a, load(0));
    double result = start;
    for (; left != 0; --left) result = step(result, *next++);
    return join(result, join_lanes<kBytes>(a, join));
  }

  template <std::size_t kWidth, class Join>
  [[gnu::always_inline]] static double join_lanes(typename VectorOf<kWidth>::Type lanes,
                                                  Join join) {
    if constexpr (kWidth > 16) {
      typename VectorOf<kWidth / 2>::Type low;
      typename VectorOf<kWidth / 2>::Type high;
      __builtin_memcpy(&low, &lanes, kWidth / 2);
      __builtin_memcpy(&high, reinterpret_cast<const char*>(&lanes) + kWidth / 2, kWidth / 2);
      return join_lanes<kWidth / 2>(join(low, high), join);
    } else {
      return join(lanes[0], lanes[1]);
    }
  }

  // NOLINTBEGIN(misc-redundant-expression): x == x is the test for NaN that vectors have too
  template <class Term>
  [[gnu::always_inline]] static double sum_of(Values values, Term term) {
    return fold(
        values, 0, [term](auto sum, auto x) { return x == x ? sum + term(x) : sum; },
        [](auto first, auto second) { return first + second; });
  }
  // NOLINTEND(misc-redundant-expression)

  static double sum(Values values) {
    return sum_of(values, [](auto x) { return x; });
  }

  static double count(Values values) {
    return sum_of(values, [](auto x) { return decltype(x){} + 1; });
  }

  static VectorFolds::Total total(Values values, double shift) {
    return {.sum = sum_of(values, [shift](auto x) { return x - shift; }),
            .count = static_cast<std::int64_t>(count(values))};
  }

  static double squares(Values values, double shift, double mean) {
    return sum_of(values,
                  [shift, mean](auto x) { return (x - shift - mean) * (x - shift - mean); });
  }

  template <class Better>
  [[gnu::always_inline]] static double best(Values values, double worst, Better better) {
    const double found = fold(values, worst, better, better);
    return found == worst && count(values) == 0 ? kMissing : found;
  }

  static double min(Values values) {
    return best(values, kInfinity, [](auto least, auto x) { return x < least ? x : least; });
  }

  static double max(Values values) {
    return best(values, -kInfinity, [](auto most, auto x) { return x > most ? x : most; });
  }

  /// A value's place is the number of lesser ones, which takes no branch to find.
  // NOLINTBEGIN(modernize-avoid-c-arrays): `std::array` would be a library function
  static std::size_t sort(std::span<double> values) {
    constexpr std::size_t kMost = VectorFolds::kMostSorted;
    using Places = decltype(Vector{} < Vector{});
    double* const sorted = values.data();
    const std::size_t size = values.size();
    Vector given[kMost / kLanes] = {};
    Places places[kMost / kLanes];
    __builtin_memcpy(given, sorted, size * sizeof(double));
    for (std::size_t first = 0; first * kLanes < size; first += 4) {
      Places lesser[4] = {};
      for (std::size_t other = 0; other < size; ++other) {
        for (std::size_t i = 0; i < 4; ++i) {
          lesser[i] = sorted[other] < given[first + i] ? lesser[i] + 1 : lesser[i];
        }
      }
      for (std::size_t i = 0; i < 4; ++i) places[first + i] = lesser[i];
    }

    double placed[kMost + 1];
    for (double& place : placed) place = -kInfinity;
    std::size_t present = 0;
    for (std::size_t row = 0; row < size; ++row) {
      std::int64_t place = 0;
      __builtin_memcpy(&place, reinterpret_cast<const char*>(places) + row * sizeof(place),
                       sizeof(place));
      const bool is_present = __builtin_isnan(sorted[row]) == 0;
      placed[is_present ? place : kMost] = sorted[row];
      present += static_cast<std::size_t>(is_present);
    }
    // Equal values took one place, and left those after it empty.
    double most = -kInfinity;
    for (std::size_t place = 0; place < present; ++place) {
      sorted[place] = most = placed[place] > most ? placed[place] : most;
    }
    return present;
  }
  // NOLINTEND(modernize-avoid-c-arrays)

  static constexpr VectorFolds table() {
    return {.total = total,
            .sum = sum,
            .count = count,
            .squares = squares,
            .min = min,
            .max = max,
            .sort = sort};
  }
};

}  // namespace headrace::detail
