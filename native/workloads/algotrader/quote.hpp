#pragma once

#include <array>
#include <cstddef>
#include <limits>

#include "headrace/graph/batch.hpp"

namespace headrace::detail {

struct Quote {
  Position time = 0;
  double price = 0;
  KeyId symbol = 0;

  /// Stands for the fields of a real quote that travel with it, but that the model does not read.
  std::array<std::byte, 44> other_fields{};
};
static_assert(sizeof(Quote) == 64);

inline bool has_valid_price(const Quote& quote) {
  return quote.price > 0 && quote.price <= std::numeric_limits<double>::max();
}

}  // namespace headrace::detail
