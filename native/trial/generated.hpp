#pragma once

// What generated inputs have in common.

#include <cstddef>
#include <random>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "trial/query_defaults.hpp"
#include "trial/settings.hpp"
#include "trial/twister.hpp"

namespace headrace::detail {

inline constexpr long long kMostGeneratedKeys = 10'000'000;
inline constexpr Position kLongestTimeStep = 10 * kSecond;

/// The keys `keys`, `skew`, `time_step` and `seed`. Making one checks them.
class Generator {
 public:
  Generator(const Settings& settings, const QueryDefaults& defaults);

  /// Too many for a branch predictor to learn, and enough to hold each of many keys several times.
  [[nodiscard]] std::size_t rows() const noexcept;

  [[nodiscard]] KeyId key_count() const noexcept { return key_count_; }

  /// Uniform keys, or Zipf's with the exponent `skew`.
  std::vector<KeyId> draw_keys();

  /// Nanoseconds from 0, a step apart.
  [[nodiscard]] std::vector<Position> times() const;

  Twister random;

 private:
  KeyId key_count_;
  double skew_;
  Position time_step_;
};

}  // namespace headrace::detail
