#include "algotrader/algotrader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "algotrader/forecast_check.hpp"
#include "algotrader/quote_feed.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

using support::contains;

constexpr ForecastOptions kOptions{.ticks_per_bar = 10, .fit_points = 1000};

/// A quote in each of 201 bars, with the logarithm of the price given as a function of x.
template <class Curve>
std::vector<Quote> quotes_on(Curve curve) {
  std::vector<Quote> quotes;
  for (Position bar = -200; bar <= 0; ++bar) {
    quotes.push_back({10 * bar, 50 * std::exp(curve(static_cast<double>(bar) / 200))});
  }
  return quotes;
}

double cycle(double x) { return 0.02 * x + 0.01 * std::sin(6 * x + 1); }
double rough_cycle(double x) { return cycle(x) + 0.001 * std::sin(900 * x); }

TEST(Forecast, ContinuesACycleOnATrend) {
  const Forecast forecast = forecast_price(quotes_on(cycle), kOptions);
  EXPECT_NEAR(forecast.model.frequency, 6, 1e-4);
  EXPECT_NEAR(forecast.price, 50 * std::exp(cycle(1.0 / 200)), 1e-5);
}

TEST(Forecast, AveragesEachBarAndFitsOnlyTheLatest) {
  const std::vector<Quote> quotes = {{19, 9}, {-1, 7},  {-500, 99}, {0, 8},
                                     {10, 7}, {-10, 9}, {25, 8}};
  const Forecast forecast = forecast_price(quotes, {.ticks_per_bar = 10, .fit_points = 4});
  EXPECT_EQ(forecast.bars, 5);
  EXPECT_EQ(forecast.price, 8);
}

TEST(Forecast, OfOneQuoteOrAConstantPriceIsThatPrice) {
  EXPECT_EQ(forecast_price(std::vector<Quote>{{3, 0.1}}, kOptions).price, 0.1);
  EXPECT_EQ(forecast_price(quotes_on([](double) { return 0.0; }), kOptions).price, 50);
}

std::vector<Quote> awkward_quotes(support::Dice& dice) {
  const auto longest_gap = dice.of<Position>({1, 10, 30, Position{1} << 54});
  const double move = dice.of({0.0, 1e-15, 1e-9, 1e-4, 0.1, 100.0});
  const int steadiness = dice.of({1, 2, 20});
  std::vector<Quote> quotes(dice.of<std::size_t>({1, 2, 3, 4, 5, 6, 10, 100}));
  Quote next{dice.of<Position>({-50, 1'700'000'000'000'000'000}), dice.of({1e-300, 25.0, 1e300})};
  for (Quote& quote : quotes) {
    quote = next;
    next.time += dice.one_in(steadiness) ? dice.between(-longest_gap / 4, longest_gap) : 10;
    if (dice.one_in(steadiness)) next.price *= std::exp(move * dice.of({-1.0, -0.3, 0.5, 1.0}));
    next.price = std::clamp(next.price, 1e-305, 1e305);
  }
  return quotes;
}

TEST(Forecast, OfAnAwkwardWindowIsAValidPriceAndPassesTheCheck) {
  support::Dice dice(1);
  for (int round = 0; round < 5000; ++round) {
    const std::vector<Quote> quotes = awkward_quotes(dice);
    const ForecastOptions options{dice.of<Position>({1, 10}), dice.of<std::size_t>({4, 1000})};
    const Forecast forecast = forecast_price(quotes, options);
    ASSERT_TRUE(has_valid_price({.price = forecast.price})) << "round " << round;
    ASSERT_EQ(check_forecast(quotes, forecast, options), "") << "round " << round;
  }
}

TEST(ForecastCheck, CatchesAnyFieldThatWasTamperedWith) {
  const std::vector<Quote> quotes = quotes_on(rough_cycle);
  const auto fault_after = [&](auto tamper) {
    Forecast forecast = forecast_price(quotes, kOptions);
    tamper(forecast);
    return check_forecast(quotes, forecast, kOptions);
  };
  EXPECT_EQ(fault_after([](Forecast&) {}), "");
  EXPECT_TRUE(contains(fault_after([](Forecast& f) { --f.bars; }), "200 bars"));
  for (const double factor : {1.001, std::nan("")}) {
    EXPECT_TRUE(contains(fault_after([&](Forecast& f) { f.price *= factor; }), "predicted price"));
    EXPECT_TRUE(contains(fault_after([&](Forecast& f) { f.sum_of_squares *= factor; }), "squares"));
    for (const auto parameter : {&PriceModel::level, &PriceModel::trend, &PriceModel::sine,
                                 &PriceModel::cosine, &PriceModel::frequency}) {
      EXPECT_NE(fault_after([&](Forecast& f) { f.model.*parameter *= factor; }), "");
    }
  }
}

TEST(ForecastCheck, CatchesAForecastFromOtherQuotes) {
  std::vector<Quote> quotes = quotes_on(rough_cycle);
  const Forecast forecast = forecast_price(quotes, kOptions);
  quotes[70].price += 0.01;
  EXPECT_NE(check_forecast(quotes, forecast, kOptions), "");
}

TEST(ForecastCheck, CatchesAPoorFitThatIsHonestlyReported) {
  const std::vector<Quote> quotes = quotes_on(rough_cycle);
  const auto fault_of = [&](const PriceModel& model, int steps) {
    const auto value = [&](double x) {
      return model.level + model.trend * x + model.sine * std::sin(model.frequency * x) +
             model.cosine * std::cos(model.frequency * x);
    };
    Forecast forecast{.price = quotes.back().price * std::exp(value(1.0 / 200)),
                      .model = model,
                      .bars = 201,
                      .steps = steps};
    for (const Quote& quote : quotes) {
      const double x = static_cast<double>(quote.time) / 2000;
      forecast.sum_of_squares +=
          std::pow(value(x) - std::log(quote.price / quotes.back().price), 2);
    }
    return check_forecast(quotes, forecast, kOptions);
  };
  PriceModel model = forecast_price(quotes, kOptions).model;
  EXPECT_EQ(fault_of(model, 3), "");
  model.frequency += 0.01;
  EXPECT_TRUE(contains(fault_of(model, 3), "away from a minimum"));
  model.sine = model.cosine = 0;
  EXPECT_TRUE(contains(fault_of(model, kMostFitSteps), "a simpler one"));
}

TEST(QuoteFeed, MarksOneGeneratedQuoteInAHundredForTheFilter) {
  const QuoteFeed feed(Generator({}, {.keys = 5, .time_step = 1}), {}, 1);
  const Lap lap = feed.lap();
  const auto marked = static_cast<double>(std::ranges::count(lap.keys, kFilteredOut));
  EXPECT_NEAR(marked / static_cast<double>(lap.rows()), 0.01, 0.001);
}

std::string failure_of_generated(Keys keys) {
  keys.insert({{"keys", 5},
               {"tuples", 3000},
               {"time_step", 200'000},
               {"workers", 2},
               {"window.length", 100},
               {"window.slide", 25}});
  return failure_of(run_algotrader(Settings(keys), {}));
}

TEST(AlgotraderTrial, VerifiesUnderEveryPatternThatNeedsNoSplit) {
  for (const std::string pattern : {"seq", "key_farm", "win_farm"}) {
    for (const int batch : {1, 1024}) {
      const int workers = pattern == "seq" ? 1 : 2;
      EXPECT_EQ(
          failure_of_generated({{"pattern", pattern}, {"batch", batch}, {"workers", workers}}), "")
          << pattern << ", batch " << batch;
    }
  }
}

TEST(AlgotraderTrial, VerifiesWithSeveralSourcesALightFitOrReplay) {
  EXPECT_EQ(failure_of_generated({{"sources", 3}}), "");
  EXPECT_EQ(failure_of_generated({{"algotrader.fit_points", 4}}), "");
  EXPECT_EQ(failure_of_generated({{"speedup", 50.0}}), "");
}

TEST(AlgotraderTrial, VerifiesOverTimeWindows) {
  EXPECT_EQ(failure_of_generated({{"window.by_time", true},
                                  {"window.length", 100'000'000},
                                  {"window.slide", 25'000'000},
                                  {"sources", 2}}),
            "");
}

template <class T>
void set_column(Columns& columns, const std::string& name, const std::vector<T>& values) {
  columns.set(name, std::as_bytes(std::span(values)));
}

TEST(AlgotraderTrial, VerifiesOnTradesThatAreOutOfOrderAndPartlyInvalid) {
  support::Dice dice(2);
  std::vector<KeyId> symbols;
  std::vector<double> prices;
  std::vector<Position> times;
  for (Position row = 0; row < 2000; ++row) {
    symbols.push_back(static_cast<KeyId>(dice.between(0, 2)));
    prices.push_back(dice.of({20.0, 20.5, 21.0, 19.0, 19.5, 0.0, -1.0, std::nan(""),
                              std::numeric_limits<double>::infinity()}));
    times.push_back(300 * row + dice.between(-2000, 2000));
  }
  Columns columns;
  set_column(columns, "keys", symbols);
  set_column(columns, "values", prices);
  set_column(columns, "times", times);
  const Keys by_count = {{"window.length", 50}, {"window.slide", 10}};
  const Keys by_time = {{"window.by_time", true},
                        {"window.length", 40'000},
                        {"window.slide", 10'000},
                        {"window.lateness", 1000}};
  for (const Keys& window : {by_count, by_time}) {
    for (Keys keys : {Keys{}, Keys{{"tuples", 5000}}, Keys{{"speedup", 50.0}}}) {
      keys.insert(window.begin(), window.end());
      keys.insert({{"keys", 3}, {"tick_ns", 1000.0}});
      EXPECT_EQ(failure_of(run_algotrader(Settings(keys), columns)), "");
    }
  }
}

TEST(AlgotraderTrial, BarsAreAMillisecondInAnyUnitOfTime) {
  const std::vector<double> prices = {4, 0, 6, 5};
  const auto predicted = [&](const std::vector<Position>& times, Keys keys) {
    Columns columns;
    set_column(columns, "values", prices);
    set_column(columns, "times", times);
    keys.insert({{"window.length", 3}, {"window.slide", 3}, {"keep_results", true}});
    const Report report = run_algotrader(Settings(keys), columns);
    EXPECT_EQ(failure_of(report), "");
    return report.results.value().values.at(0);
  };
  EXPECT_EQ(predicted({0, 1, 999, 1000}, {{"tick_ns", 1e3}}), 5);
  EXPECT_NE(predicted({0, 1, 1000, 1001}, {{"tick_ns", 1e3}}), 5);
  EXPECT_NE(predicted({0, 1, 2, 3}, {{"tick_ns", 1e9}}), 5);
  EXPECT_EQ(predicted({}, {{"time_step", 400'000}}), 5);
  EXPECT_NE(predicted({}, {{"time_step", 500'000}}), 5);
}

TEST(AlgotraderTrial, RefusesWhatItCannotRun) {
  const auto refusal = [](const Keys& keys) {
    return support::message_of<std::exception>([&] { return plan_algotrader(Settings(keys)); });
  };
  EXPECT_EQ(refusal({}), "");
  EXPECT_TRUE(contains(refusal({{"algotrader.fit_points", 3}}), "algotrader.fit_points"));
  EXPECT_TRUE(contains(refusal({{"tick_ns", 0.0}}), "unit"));
  EXPECT_TRUE(contains(refusal({{"pattern", std::string("pane_farm")}}), "pane_farm"));
  EXPECT_TRUE(contains(refusal({{"evaluation", std::string("incremental")}}), "incremental"));

  const std::vector<Position> times = {1, 2};
  Columns no_prices;
  set_column(no_prices, "times", times);
  EXPECT_THROW(run_algotrader({}, no_prices), std::invalid_argument);
}

}  // namespace
}  // namespace headrace::detail
