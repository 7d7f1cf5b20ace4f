#include "algotrader/quote_feed.hpp"

#include <cmath>
#include <cstddef>
#include <stdexcept>

namespace headrace::detail {
namespace {

constexpr unsigned kQuotesPerInvalid = 100;
constexpr double kLowestOpening = 10;
constexpr double kHighestOpening = 500;
constexpr double kLargestRelativeMove = 5e-4;

/// Unlike the standard distributions, it draws the same numbers under every library.
double draw_between(Twister& random, double low, double high) {
  return low + (high - low) * (static_cast<double>(random() >> 11) * 0x1p-53);
}

/// Kept apart from the filter's own predicate, so that the reference can find fault with that.
bool should_be_dropped(double price) {
  return std::isnan(price) || std::isinf(price) || std::signbit(price) || price == 0;
}

}  // namespace

QuoteFeed::QuoteFeed(Generator generator, const Columns& columns, double tick_ns)
    : key_count_(generator.key_count()),
      nanos_per_tick_(columns.get<Position>("times").empty() ? 1 : tick_ns) {
  if (columns.empty()) {
    generate(generator);
  } else {
    read(columns, generator);
  }
}

Lap QuoteFeed::lap() const {
  Lap lap;
  lap.set_tuples<Quote>(quotes_);
  lap.set_times(times_);
  lap.keys = keys_;
  lap.key_count = key_count_;
  lap.nanos_per_tick = nanos_per_tick_;
  lap.time_offset = offsetof(Quote, time);
  return lap;
}

void QuoteFeed::generate(Generator& generator) {
  const std::vector<KeyId> symbols = generator.draw_keys();
  const std::vector<Position> times = generator.times();
  std::vector<double> prices(key_count_);
  for (double& price : prices) {
    price = draw_between(generator.random, kLowestOpening, kHighestOpening);
  }
  quotes_.reserve(symbols.size());
  for (std::size_t row = 0; row < symbols.size(); ++row) {
    double& price = prices[symbols[row]];
    price *= 1 + draw_between(generator.random, -kLargestRelativeMove, kLargestRelativeMove);
    add(symbols[row], times[row], generator.random() % kQuotesPerInvalid == 0 ? 0 : price);
  }
}

void QuoteFeed::read(const Columns& columns, const Generator& generator) {
  const auto prices = columns.get<double>("values");
  const auto symbols = columns.get<KeyId>("keys");
  const auto times = columns.get<Position>("times");
  const auto fits = [&](auto column) { return column.empty() || column.size() == prices.size(); };
  if (prices.empty() || !fits(symbols) || !fits(times)) {
    throw std::invalid_argument(
        "algotrader needs a column of prices, and any symbols and times must be as many");
  }
  if (symbols.empty()) key_count_ = 1;
  const Position spacing = times.empty() ? generator.times().at(1) : 0;
  quotes_.reserve(prices.size());
  for (std::size_t row = 0; row < prices.size(); ++row) {
    add(symbols.empty() ? 0 : symbols[row],
        times.empty() ? static_cast<Position>(row) * spacing : times[row], prices[row]);
  }
}

void QuoteFeed::add(KeyId symbol, Position time, double price) {
  quotes_.push_back({.time = time, .price = price, .symbol = symbol});
  keys_.push_back(should_be_dropped(price) ? kFilteredOut : symbol);
  times_.push_back(time);
}

}  // namespace headrace::detail
