#pragma once

// The trading kernel. It averages a window's quotes into bars, and fits the latest of them with
//
//   log(price / last price) = level + trend x + sine sin(frequency x) + cosine cos(frequency x)
//
// where x is a bar's time, from -1 at the first that is fitted to 0 at the last.

#include <cstddef>
#include <cstdint>
#include <span>

#include "algotrader/quote.hpp"

namespace headrace::detail {

struct PriceModel {
  double level = 0;
  double trend = 0;
  double sine = 0;
  double cosine = 0;
  double frequency = 0;
};

struct Forecast {
  /// The model's price one mean gap after the last bar, kept within `kPriceBand` of that bar's.
  double price = 0;
  PriceModel model;
  double sum_of_squares = 0;
  std::uint32_t bars = 0;  ///< in the whole window
  std::int32_t steps = 0;  ///< of the solver
};

struct ForecastOptions {
  Position ticks_per_bar = 1;
  std::size_t fit_points = 1;
};

/// A little less than a cycle. A whole one would make the sine zero at both ends, and so leave it
/// undetermined when all bars are near the ends.
inline constexpr double kFirstFrequency = 5;

/// A fit ends after this many steps, or once no one parameter could gain more than the square of
/// `kSettledCosine`, as a share of the sum of squares, or once the typical residual is negligible.
inline constexpr int kMostFitSteps = 10;
inline constexpr double kSettledCosine = 1e-3;
inline constexpr double kNegligibleResidual = 1e-9;

/// The most that the logarithm of a price is predicted to move. A fit to a few bars, or across a
/// long gap, can point anywhere.
inline constexpr double kPriceBand = 0.1;

/// `quotes` have valid prices and may be in any order. With none, the forecast is all zeros.
Forecast forecast_price(std::span<const Quote> quotes, const ForecastOptions& options);

}  // namespace headrace::detail
