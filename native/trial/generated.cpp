#include "trial/generated.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kShortestLap = std::size_t{1} << 20;
constexpr std::size_t kRowsPerKey = 16;

}  // namespace

Generator::Generator(const Settings& settings, const QueryDefaults& defaults)
    : random(settings.seed()),
      key_count_(settings.get("keys", defaults.keys.value_or(1))),
      skew_(settings.get("skew", 0.0)),
      time_step_(settings.get("time_step", defaults.time_step)) {
  require_between("keys", settings.get<long long>("keys", key_count_), 1, kMostGeneratedKeys);
  require_between("time_step", time_step_, 1, kLongestTimeStep);
  if (!std::isfinite(skew_) || skew_ < 0) throw std::invalid_argument("skew must be 0 or more");
}

std::size_t Generator::rows() const noexcept {
  return std::max(kShortestLap, kRowsPerKey * key_count_);
}

std::vector<KeyId> Generator::draw_keys() {
  std::vector<KeyId> keys(rows());
  if (skew_ == 0) {
    for (KeyId& key : keys) key = static_cast<KeyId>(random() % key_count_);
    return keys;
  }
  std::discrete_distribution<KeyId> zipf(key_count_, 0.5, key_count_ + 0.5,
                                         [this](double rank) { return std::pow(rank, -skew_); });
  for (KeyId& key : keys) key = zipf(random);
  return keys;
}

std::vector<Position> Generator::times() const {
  std::vector<Position> times(rows());
  for (std::size_t row = 0; row < times.size(); ++row)
    times[row] = static_cast<Position>(row) * time_step_;
  return times;
}

}  // namespace headrace::detail
