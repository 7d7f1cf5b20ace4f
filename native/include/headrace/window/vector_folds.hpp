#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// Folds of an array of doubles that skip NaN, compiled for each instruction set.
struct VectorFolds {
  struct Total {
    double sum = 0;
    std::int64_t count = 0;
  };

  /// Of each value less `shift`.
  Total (*total)(std::span<const double> values, double shift);

  double (*sum)(std::span<const double> values);
  double (*count)(std::span<const double> values);

  /// The sum of the squares of each value less `shift`, less `mean`.
  double (*squares)(std::span<const double> values, double shift, double mean);

  /// These two give NaN if no value is present.
  double (*min)(std::span<const double> values);
  double (*max)(std::span<const double> values);

  static constexpr std::size_t kMostSorted = 32;

  /// Puts the values that are present at the front, in rising order, and returns their number.
  /// Takes at most `kMostSorted`.
  std::size_t (*sort)(std::span<double> values);
};

/// `isa` must be one that this CPU runs.
const VectorFolds& vector_folds(VectorIsa isa = best_vector_isa()) noexcept;

}  // namespace headrace::detail
