#include "algotrader/forecast_check.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>
#include <valarray>

namespace headrace::detail {
namespace {

using Series = std::valarray<double>;

constexpr double kRounding = 1e-9;

// Damping keeps the solver's first step a little short of the best.
constexpr double kShareOfFirstGain = 0.99;

struct Bars {
  std::size_t in_window = 0;
  double last_price = 0;
  Series x;
  Series y;
};

Bars naive_bars(std::span<const Quote> quotes, const ForecastOptions& options) {
  struct Total {
    long double prices = 0;
    long double quotes = 0;
  };
  std::map<Position, Total> totals;
  for (const Quote& quote : quotes) {
    const Position number =
        quote.time / options.ticks_per_bar - (quote.time % options.ticks_per_bar < 0 ? 1 : 0);
    Total& total = totals.try_emplace(totals.end(), number)->second;
    total.prices += quote.price;
    total.quotes += 1;
  }
  const std::size_t in_window = totals.size();
  while (totals.size() > options.fit_points) totals.erase(totals.begin());

  const auto mean = [](const Total& total) {
    return static_cast<double>(total.prices / total.quotes);
  };
  const auto first = static_cast<long double>(totals.begin()->first);
  const auto last = static_cast<long double>(totals.rbegin()->first);
  Bars bars{in_window, mean(totals.rbegin()->second), Series(totals.size()), Series(totals.size())};
  for (std::size_t row = 0; const auto& [number, total] : totals) {
    bars.x[row] = static_cast<double>(static_cast<long double>(number) - last) /
                  std::max(static_cast<double>(last - first), 1.0);
    bars.y[row++] = std::log(mean(total));
  }
  bars.y -= std::log(bars.last_price);
  return bars;
}

double squares(const Series& series) { return (series * series).sum(); }

/// How much of the squares of `errors` the best multiple of `direction` would remove.
double gain_along(const Series& direction, const Series& errors) {
  const double overlap = (direction * errors).sum();
  return squares(direction) > 0 ? overlap * overlap / squares(direction) : 0;
}

/// The squares that are left by the best straight line, and then by one wave of fixed frequency.
double squares_of_simple_fit(const Bars& bars) {
  const auto count = static_cast<double>(bars.x.size());
  const Series x = bars.x - bars.x.sum() / count;
  Series errors = bars.y - bars.y.sum() / count;
  if (squares(x) > 0) errors -= x * ((x * errors).sum() / squares(x));
  const Series angles = kFirstFrequency * bars.x;
  return squares(errors) - kShareOfFirstGain * std::max(gain_along(std::sin(angles), errors),
                                                        gain_along(std::cos(angles), errors));
}

template <class... Parts>
std::string sentence(const Parts&... parts) {
  std::ostringstream text;
  text.precision(12);
  (text << ... << parts);
  return text.str();
}

std::string check_fit(const Bars& bars, const Forecast& forecast) {
  const auto& [level, trend, sine, cosine, frequency] = forecast.model;
  const Series sines = std::sin(frequency * bars.x);
  const Series cosines = std::cos(frequency * bars.x);
  const Series errors = bars.y - (level + trend * bars.x + sine * sines + cosine * cosines);
  const double left = squares(errors);
  const double noise = 2 * kNegligibleResidual * std::sqrt(static_cast<double>(errors.size()));

  const double mismatch = std::abs(std::sqrt(left) - std::sqrt(forecast.sum_of_squares));
  if (!std::isfinite(mismatch) || mismatch > noise) {
    return sentence("the sum of squares is ", forecast.sum_of_squares, ", but the model leaves ",
                    left);
  }
  const double simple = squares_of_simple_fit(bars);
  if (std::sqrt(left) > std::sqrt(simple) * (1 + kSettledCosine * kSettledCosine) + noise) {
    return sentence("the model leaves a sum of squares of ", left, ", but a simpler one leaves ",
                    simple);
  }
  if (forecast.steps == kMostFitSteps) return "";
  const double best_gain =
      std::max({gain_along(Series(1.0, errors.size()), errors), gain_along(bars.x, errors),
                gain_along(sines, errors), gain_along(cosines, errors),
                gain_along(bars.x * (sine * cosines - cosine * sines), errors)});
  if (std::sqrt(best_gain) <= 2 * kSettledCosine * std::sqrt(left) + noise) return "";
  return sentence("the fit ended after ", forecast.steps, " steps, away from a minimum");
}

std::string check_price(const Bars& bars, const Forecast& forecast) {
  const auto& [level, trend, sine, cosine, frequency] = forecast.model;
  const double x = bars.x.size() > 1 ? 1 / static_cast<double>(bars.x.size() - 1) : 1;
  const double move =
      level + trend * x + sine * std::sin(frequency * x) + cosine * std::cos(frequency * x);
  const double price = bars.last_price * std::exp(std::clamp(move, -kPriceBand, kPriceBand));
  if (forecast.price == price || std::abs(forecast.price / price - 1) <= kRounding) return "";
  return sentence("the predicted price is ", forecast.price, ", but the model gives ", price);
}

}  // namespace

std::string check_forecast(std::span<const Quote> quotes, const Forecast& forecast,
                           const ForecastOptions& options) {
  const Bars bars = naive_bars(quotes, options);
  if (forecast.bars != bars.in_window) {
    return sentence("the forecast has ", forecast.bars, " bars, but the quotes make ",
                    bars.in_window);
  }
  const std::string fault = check_fit(bars, forecast);
  return fault.empty() ? check_price(bars, forecast) : fault;
}

}  // namespace headrace::detail
