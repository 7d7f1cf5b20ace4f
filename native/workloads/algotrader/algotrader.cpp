#include "algotrader/algotrader.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "algotrader/forecast.hpp"
#include "algotrader/forecast_check.hpp"
#include "algotrader/quote_feed.hpp"
#include "headrace/platform/arguments.hpp"
#include "trial/application.hpp"

namespace headrace::detail {
namespace {

constexpr double kNanosPerBar = 1e6;
constexpr long long kFewestFitPoints = 4;
constexpr long long kMostFitPoints = 1'000'000'000;
constexpr std::size_t kMostPointsOfLightFit = 32;

Generator generator_for(const Settings& settings) { return {settings, 2836, kMicrosecond}; }

ForecastOptions options_for(const Settings& settings, double nanos_per_tick) {
  const auto points = settings.get<long long>("algotrader.fit_points", 1000);
  require_between("algotrader.fit_points", points, kFewestFitPoints, kMostFitPoints);
  // Where a tick is longer than a bar, each tick has a bar to itself.
  return {.ticks_per_bar = std::max<Position>(std::llround(kNanosPerBar / nanos_per_tick), 1),
          .fit_points = static_cast<std::size_t>(points)};
}

double tick_ns_of(const Settings& settings) {
  const double nanos = settings.get("tick_ns", 1.0);
  if (std::isfinite(nanos) && nanos >= 1e-9) return nanos;
  throw std::invalid_argument("the unit of the input's times must be 10^-9 ns or longer");
}

Job<KeyId, Forecast> job_for(const Settings& settings, const ForecastOptions& options) {
  const WindowSpec window = settings.window({.length = 1000, .slide = 25});
  window.check();
  const auto by_symbol = trial_stream<Quote>(settings)
                             .filter([](const Quote& quote) { return has_valid_price(quote); })
                             .key_by([](const Quote& quote) { return quote.symbol; });
  const auto predict = [options](std::span<const Quote> quotes) {
    return forecast_price(quotes, options);
  };
  if (window.axis == Axis::rows) {
    return by_symbol.count_windows(window.length, window.slide)
        .partial(window.partial)
        .whole(predict);
  }
  return by_symbol
      .time_windows([](const Quote& quote) { return quote.time; }, window.length, window.slide)
      .lateness(window.lateness)
      .origin(window.origin)
      .whole(predict);
}

}  // namespace

Plan plan_algotrader(const Settings& settings) {
  generator_for(settings);
  return plan_application(job_for(settings, options_for(settings, tick_ns_of(settings))), settings);
}

Report run_algotrader(const Settings& settings, const Columns& columns) {
  plan_algotrader(settings);
  const QuoteFeed feed(generator_for(settings), columns, tick_ns_of(settings));
  const Lap lap = feed.lap();
  const ForecastOptions options = options_for(settings, lap.nanos_per_tick);
  const ResultCheck<Quote, Forecast> check{
      .fault = [options](
                   std::span<const Quote> quotes,
                   const Forecast& forecast) { return check_forecast(quotes, forecast, options); },
      .number = &Forecast::price};
  return run_application(job_for(settings, options), lap, check,
                         options.fit_points > kMostPointsOfLightFit, settings);
}

}  // namespace headrace::detail
