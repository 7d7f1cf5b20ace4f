#pragma once

#include <vector>

#include "algotrader/quote.hpp"
#include "trial/generated.hpp"
#include "trial/lap.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// Owns a trial's quotes: a user's trades, or else a random walk for each symbol, in which one
/// quote in a hundred has no price.
class QuoteFeed {
 public:
  /// `tick_ns` is the unit of the column of times, if there is one.
  QuoteFeed(Generator generator, const Columns& columns, double tick_ns);

  /// Borrows from this feed.
  [[nodiscard]] Lap lap() const;

 private:
  void generate(Generator& generator);
  void read(const Columns& columns, const Generator& generator);
  void add(KeyId symbol, Position time, double price);

  std::vector<Quote> quotes_;
  std::vector<KeyId> keys_;
  std::vector<Position> times_;
  KeyId key_count_;
  double nanos_per_tick_;
};

}  // namespace headrace::detail
