#include "algotrader/algotrader.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "algotrader/forecast.hpp"
#include "algotrader/forecast_check.hpp"
#include "algotrader/quote_feed.hpp"
#include "trial/application.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

constexpr double kNanosPerBar = 1e6;
constexpr std::size_t kMostPointsOfLightFit = 32;

constexpr QueryDefaults kQuoteDefaults{.window = {.length = 1000, .slide = 25}, .keys = 2836};

ForecastOptions options_for(const Settings& settings, double nanos_per_tick) {
  // Where a tick is longer than a bar, each tick has a bar to itself.
  return {.ticks_per_bar = std::max<Position>(std::llround(kNanosPerBar / nanos_per_tick), 1),
          .fit_points = WorkloadKeys(settings, "algotrader").count("fit_points")};
}

double tick_ns_of(const Settings& settings) {
  const double nanos = settings.get("tick_ns", 1.0);
  if (std::isfinite(nanos) && nanos >= 1e-9) return nanos;
  throw std::invalid_argument("the unit of the input's times must be 10^-9 ns or longer");
}

Job<KeyId, Forecast> job_for(const Settings& settings, const ForecastOptions& options) {
  const WindowSpec window = settings.window(kQuoteDefaults.window);
  window.check();
  const auto by_symbol = trial_stream<Quote>(settings)
                             .filter([](const Quote& quote) { return has_valid_price(quote); })
                             .key_by([](const Quote& quote) { return quote.symbol; });
  const auto predict = [options](std::span<const Quote> quotes) {
    return forecast_price(quotes, options);
  };
  if (window.axis == Axis::rows) {
    return by_symbol.count_windows(window.length, window.slide).whole(predict);
  }
  return by_symbol
      .time_windows([](const Quote& quote) { return quote.time; }, window.length, window.slide)
      .lateness(window.lateness)
      .origin(window.origin)
      .whole(predict);
}

}  // namespace

Plan plan_algotrader(const Settings& settings) {
  [[maybe_unused]] const Generator checked(settings, kQuoteDefaults);
  return plan_application(job_for(settings, options_for(settings, tick_ns_of(settings))), settings);
}

Report run_algotrader(const Settings& settings, const Columns& columns) {
  plan_algotrader(settings);
  const QuoteFeed feed(Generator(settings, kQuoteDefaults), columns, tick_ns_of(settings));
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

HEADRACE_WORKLOAD(algotrader) {
  part.description =
      "Filters quotes, averages each symbol's window by the millisecond, and predicts the next "
      "price with a Levenberg-Marquardt fit.";
  part.is_window_query({plan_algotrader, run_algotrader}, kQuoteDefaults);
  part.default_for("batch", 1);
  part.default_for("capacity", 4096);
  part.trait("result", "prediction");
  part.trait("reads_files");
  part.trait("skips_missing_values");
  part.trait("always_reads_times");
  part.trait("spaces_rows_without_times");
  part.trait("slowest_rows_per_s", 20'000);
  part.count("fit_points", 4, 1'000'000,
             "How many of a window's latest 1 ms points the fit takes; a few give a light kernel.")
      .by_default(1000);
}

}  // namespace headrace::detail
