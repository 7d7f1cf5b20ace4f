#pragma once

// The stream of `sum` and of users' kernels: keyed rows of doubles.

#include <vector>

#include "trial/lap.hpp"
#include "trial/query_defaults.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

inline constexpr QueryDefaults kNumberDefaults{.window = {.length = 1000, .slide = 25},
                                               .keys = 2836};

/// All but the function. Also checks the keys of generated input.
Query number_query(const Settings& settings);

/// A user's `columns`, or else prices from 0 to 100.
class NumberInput {
 public:
  /// `tuple` consists of doubles.
  NumberInput(const TupleType& tuple, const WindowSpec& window, const Settings& settings,
              const Columns& columns);
  NumberInput(const NumberInput&) = delete;
  NumberInput& operator=(const NumberInput&) = delete;

  [[nodiscard]] const Lap& lap() const noexcept { return lap_; }

 private:
  std::vector<KeyId> keys_;
  std::vector<double> values_;
  std::vector<Position> times_;
  Lap lap_;
};

}  // namespace headrace::detail
