#include "sum/input.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

constexpr long long kMostKeys = 10'000'000;
constexpr KeyId kDefaultKeys = 2836;
constexpr Position kDefaultTimeStep = kMicrosecond;

// A lap is too long for a branch predictor to learn, and holds each of many keys several times.
constexpr std::size_t kShortestLap = std::size_t{1} << 20;
constexpr std::size_t kRowsPerKey = 16;

constexpr double kFilledShare = 0.99;
constexpr double kMostTuplesToFill = 2e9;

class LapSupply final : public Supply {
 public:
  LapSupply(const Lap& lap, const WindowSpec& window)
      : lap_(lap), windows_(window.windows()), lateness_(window.lateness) {}

  Batch next(std::size_t most) override {
    if (row_ == lap_.values.size()) start_next_lap();
    const std::size_t count = std::min(most, lap_.values.size() - row_);
    Batch batch{.keys = lap_.keys.empty() ? nullptr : &lap_.keys[row_],
                .key_limit = lap_.key_count};
    batch.set_tuples(&lap_.values[row_], count);
    if (!lap_.times.empty()) batch.positions = shifted(lap_.times.subspan(row_, count));
    row_ += count;
    return batch;
  }

 private:
  void start_next_lap() {
    row_ = 0;
    Position latest = 0;
    if (!lap_.times.empty() && (__builtin_add_overflow(shift_, lap_.time_shift, &shift_) ||
                                __builtin_add_overflow(latest_, lap_.time_shift, &latest))) {
      throw std::overflow_error(
          "so many laps of the input carry its times past 64 bits; run fewer tuples");
    }
  }

  const Position* shifted(std::span<const Position> times) {
    if (times_.size() < times.size()) times_.resize(times.size());
    const Position shift = shift_;
    Position latest = latest_;
    for (std::size_t row = 0; row < times.size(); ++row) {
      times_[row] = times[row] + shift;
      latest = std::max(latest, times[row] + shift);
    }
    latest_ = latest;
    Position watermark = 0;
    fires_time_windows_ =
        !__builtin_sub_overflow(latest, lateness_, &watermark) && watermark >= next_end_;
    if (fires_time_windows_) next_end_ = windows_.first_start(0, watermark) + windows_.length();
    return times_.data();
  }

  const Lap lap_;
  const Windows windows_;
  const Position lateness_;
  std::size_t row_ = 0;
  Position shift_ = 0;
  Position latest_ = kBeforeAll;
  Position next_end_ = -(Position{1} << 62);
  std::vector<Position> times_;
};

std::vector<KeyId> draw_keys(std::size_t rows, KeyId count, double skew, std::mt19937_64& random) {
  std::vector<KeyId> keys(rows);
  if (skew == 0) {
    for (KeyId& key : keys) key = static_cast<KeyId>(random() % count);
    return keys;
  }
  std::discrete_distribution<KeyId> zipf(count, 0.5, count + 0.5,
                                         [skew](double rank) { return std::pow(rank, -skew); });
  for (KeyId& key : keys) key = zipf(random);
  return keys;
}

/// The span of the times plus their mean gap, so that laps follow each other as rows do.
Position shift_of(std::span<const Position> times) {
  if (times.empty()) return 0;
  const auto [earliest, latest] = std::ranges::minmax(times);
  Position span = 0;
  if (__builtin_sub_overflow(latest, earliest, &span) || span > Position{1} << 61) {
    throw std::invalid_argument("the input's times span more than 2^61 units");
  }
  return span + std::max<Position>(span / std::max<Position>(std::ssize(times) - 1, 1), 1);
}

}  // namespace

void SumInput::check(const Settings& settings) {
  require_between("keys", settings.get<long long>("keys", kDefaultKeys), 1, kMostKeys);
  require_between("time_step", settings.get("time_step", kDefaultTimeStep), 1, 10 * kSecond);
  const double skew = settings.get("skew", 0.0);
  if (!std::isfinite(skew) || skew < 0) throw std::invalid_argument("skew must be 0 or more");
}

SumInput::SumInput(const Settings& settings, const Columns& columns, const WindowSpec& window) {
  const bool by_time = window.axis == Axis::time;
  whole_.key_count = settings.get("keys", kDefaultKeys);
  if (columns.empty()) {
    generate(settings, by_time);
  } else {
    whole_.keys = columns.get<KeyId>("keys");
    whole_.values = columns.get<double>("values");
    if (by_time) whole_.times = columns.get<Position>("times");
    const std::size_t rows = whole_.values.size();
    if (rows == 0 || (!whole_.keys.empty() && whole_.keys.size() != rows) ||
        whole_.times.size() != (by_time ? rows : 0) ||
        std::ranges::any_of(whole_.keys, [this](KeyId key) { return key >= whole_.key_count; })) {
      throw std::invalid_argument("the input's columns are empty or do not agree");
    }
    // Reading a mapped column now keeps its page faults and its memory out of the trial.
    for (std::size_t row = 0; row < rows; row += 512) {
      [[maybe_unused]] const volatile double value = whole_.values[row];
    }
  }
  if (whole_.keys.empty()) whole_.key_count = 1;
  whole_.time_shift = shift_of(whole_.times);
  split(settings.get<std::size_t>("sources", 1));
}

void SumInput::generate(const Settings& settings, bool with_times) {
  std::mt19937_64 random(settings.get<std::uint64_t>("seed", 1));
  const std::size_t rows = std::max(kShortestLap, kRowsPerKey * whole_.key_count);
  if (whole_.key_count > 1) {
    generated_.keys = draw_keys(rows, whole_.key_count, settings.get("skew", 0.0), random);
  }
  generated_.values.resize(rows);
  for (double& value : generated_.values) value = static_cast<double>(random() % 10'000) / 100;
  generated_.times.resize(with_times ? rows : 0);
  std::ranges::generate(
      generated_.times,
      [time = Position{0}, step = settings.get("time_step", kDefaultTimeStep)]() mutable {
        return std::exchange(time, time + step);
      });
  whole_.keys = generated_.keys;
  whole_.times = generated_.times;
  whole_.values = generated_.values;
}

void SumInput::split(std::size_t sources) {
  of_sources_.assign(sources, whole_);
  if (sources == 1) return;
  split_.resize(sources);
  for (std::size_t row = 0; row < whole_.values.size(); ++row) {
    Storage& part = split_[whole_.keys.empty() ? 0 : whole_.keys[row] % sources];
    part.values.push_back(whole_.values[row]);
    if (!whole_.keys.empty()) part.keys.push_back(whole_.keys[row]);
    if (!whole_.times.empty()) part.times.push_back(whole_.times[row]);
  }
  for (std::size_t source = 0; source < sources; ++source) {
    of_sources_[source].keys = split_[source].keys;
    of_sources_[source].times = split_[source].times;
    of_sources_[source].values = split_[source].values;
  }
}

std::uint64_t SumInput::tuples_to_fill(const WindowSpec& window) const {
  const auto rows = static_cast<double>(whole_.values.size());
  const auto length = static_cast<double>(window.length);
  double tuples = 0;
  if (window.axis == Axis::time) {
    tuples = rows * (length + static_cast<double>(window.lateness)) /
             static_cast<double>(whole_.time_shift);
  } else if (whole_.keys.empty()) {
    tuples = length;
  } else {
    std::vector<std::size_t> rows_of_key(whole_.key_count);
    for (const KeyId key : whole_.keys) ++rows_of_key[key];
    std::ranges::sort(rows_of_key, std::greater{});
    auto rarest = rows_of_key.begin();
    for (std::size_t covered = *rarest; static_cast<double>(covered) < kFilledShare * rows;) {
      covered += *++rarest;
    }
    // Under a heavy skew, rare keys would take for ever.
    tuples = length * std::min(rows / static_cast<double>(*rarest), 4.0 * whole_.key_count);
  }
  return static_cast<std::uint64_t>(std::ceil(std::min(tuples, kMostTuplesToFill)));
}

std::unique_ptr<Supply> make_lap_supply(const Lap& lap, const WindowSpec& window) {
  return std::make_unique<LapSupply>(lap, window);
}

}  // namespace headrace::detail
