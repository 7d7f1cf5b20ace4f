#include "algotrader/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "algotrader/least_squares.hpp"
#include "headrace/window/divisor.hpp"

namespace headrace::detail {
namespace {

struct Bar {
  Position number;
  double mean_price;
  double quotes;
};

struct Point {
  double x;
  double y;
};

std::vector<Bar> bars_of(std::span<const Quote> quotes, Position ticks_per_bar) {
  std::vector<Quote> sorted;
  if (!std::ranges::is_sorted(quotes, {}, &Quote::time)) {
    sorted.assign(quotes.begin(), quotes.end());
    std::ranges::sort(sorted, {},
                      [](const Quote& quote) { return std::pair(quote.time, quote.price); });
    quotes = sorted;
  }
  const Divisor bar_length(ticks_per_bar);
  std::vector<Bar> bars;
  bars.reserve(quotes.size());
  for (const Quote& quote : quotes) {
    const Position number = bar_length.quotient(quote.time);
    if (bars.empty() || bars.back().number != number) {
      bars.push_back({number, quote.price, 1});
    } else {
      // A running mean cannot overflow, and is exact while the price stands still.
      Bar& bar = bars.back();
      bar.mean_price += (quote.price - bar.mean_price) / ++bar.quotes;
    }
  }
  return bars;
}

std::vector<Point> points_of(std::span<const Bar> bars) {
  // Unsigned, since two times can be further apart than a signed number holds.
  const auto age_of = [&](const Bar& bar) {
    return static_cast<double>(static_cast<std::uint64_t>(bars.back().number) -
                               static_cast<std::uint64_t>(bar.number));
  };
  const double span = std::max(age_of(bars.front()), 1.0);
  const double last = std::log(bars.back().mean_price);
  std::vector<Point> points;
  points.reserve(bars.size());
  for (const Bar& bar : bars) {
    points.push_back({-age_of(bar) / span, std::log(bar.mean_price) - last});
  }
  return points;
}

PriceModel model_of(std::span<const double> parameters) {
  return {parameters[0], parameters[1], parameters[2], parameters[3], parameters[4]};
}

double value_at(const PriceModel& model, double x) {
  const double angle = model.frequency * x;
  return model.level + model.trend * x + model.sine * std::sin(angle) +
         model.cosine * std::cos(angle);
}

/// The parameters of the best straight line, with no cycle yet.
std::vector<double> first_guess(std::span<const Point> points) {
  Point mean{0, 0};
  for (const auto& [x, y] : points) mean = {mean.x + x, mean.y + y};
  const auto count = static_cast<double>(points.size());
  mean = {mean.x / count, mean.y / count};
  double variance = 0;
  double covariance = 0;
  for (const auto& [x, y] : points) {
    variance += (x - mean.x) * (x - mean.x);
    covariance += (x - mean.x) * (y - mean.y);
  }
  const double trend = variance > 0 ? covariance / variance : 0;
  return {mean.y - trend * mean.x, trend, 0, 0, kFirstFrequency};
}

LeastSquaresFit fit_model(std::span<const Point> points) {
  const std::size_t count = points.size();
  const auto residuals = [&](std::span<const double> parameters, std::span<double> out) {
    const PriceModel model = model_of(parameters);
    for (std::size_t row = 0; row < count; ++row) {
      out[row] = value_at(model, points[row].x) - points[row].y;
    }
  };
  const auto jacobian = [&](std::span<const double> parameters, std::span<double> out) {
    const PriceModel model = model_of(parameters);
    for (std::size_t row = 0; row < count; ++row) {
      const double x = points[row].x;
      const double sine = std::sin(model.frequency * x);
      const double cosine = std::cos(model.frequency * x);
      out[row] = 1;
      out[count + row] = x;
      out[2 * count + row] = sine;
      out[3 * count + row] = cosine;
      out[4 * count + row] = x * (model.sine * cosine - model.cosine * sine);
    }
  };
  return fit_least_squares(
      {.points = count, .residuals = residuals, .jacobian = jacobian}, first_guess(points),
      {.most_steps = kMostFitSteps,
       .cosine = kSettledCosine,
       .sum_of_squares = static_cast<double>(count) * kNegligibleResidual * kNegligibleResidual,
       .relative_step = 0});
}

}  // namespace

Forecast forecast_price(std::span<const Quote> quotes, const ForecastOptions& options) {
  if (quotes.empty()) return {};
  const std::vector<Bar> bars = bars_of(quotes, options.ticks_per_bar);
  const std::size_t count = std::min(bars.size(), options.fit_points);
  const LeastSquaresFit fit = fit_model(points_of(std::span(bars).last(count)));
  const PriceModel model = model_of(fit.parameters);
  const double mean_gap = 1 / std::max(static_cast<double>(count) - 1, 1.0);
  const double move = std::clamp(value_at(model, mean_gap), -kPriceBand, kPriceBand);
  return {.price = bars.back().mean_price * std::exp(move),
          .model = model,
          .sum_of_squares = fit.sum_of_squares,
          .bars = static_cast<std::uint32_t>(bars.size()),
          .steps = fit.steps};
}

}  // namespace headrace::detail
