#include <algorithm>
#include <cmath>
#include <cstdint>
#include <headrace/application.hpp>
#include <map>
#include <numeric>
#include <random>
#include <vector>

namespace headrace::spike {
namespace {

constexpr std::size_t kReadingsInMean = 1000;

/// Summed in any order, a mean of so many readings is off by less than this share of their size.
constexpr double kRoundingOfMean = 1e-12;

struct DeviceReading {
  std::uint32_t device;
  double value;
};

struct Spike {
  std::uint32_t device;
  std::int64_t row;
  double value;
  double mean;
};

/// Nothing is subtracted, so a huge reading leaves no trace once it is out of the sum.
class MovingSum {
 public:
  /// Returns the sum with `value`.
  double add(double value) {
    if (next_ + 1 >= ring_.size()) [[unlikely]] {
      make_room();
    }
    ring_[next_++] = value;
    newer_ += value;
    ++rows_;
    return ring_[next_] + newer_;
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }

 private:
  /// It grows in steps, since many devices may never fill it.
  [[gnu::noinline]] void make_room() {
    if (next_ < kReadingsInMean)
      return ring_.resize(std::min(4 * (next_ + 1), kReadingsInMean + 1));
    std::partial_sum(ring_.rbegin(), ring_.rend(), ring_.rbegin());
    next_ = 0;
    newer_ = 0;
  }

  // Before `next_` are the newer readings. From there on, each older one is summed with those
  // after, and the last is 0.
  std::vector<double> ring_;
  std::size_t next_ = 0;
  double newer_ = 0;
  std::int64_t rows_ = 0;
};

/// Each device has its own level, with a noise of 1%.
std::vector<DeviceReading> generate_readings(const Application& app) {
  std::mt19937_64 random(app.seed());
  std::normal_distribution<double> noise(1, 0.01);
  const std::vector<std::uint32_t> devices = app.draw_keys();
  std::vector<DeviceReading> readings;
  readings.reserve(devices.size());
  for (const std::uint32_t device : devices)
    readings.push_back({device, (15 + (device % 16)) * noise(random)});
  return readings;
}

void find_spikes_naively(std::span<const DeviceReading> readings, double threshold,
                         Expected<Spike>& expected) {
  std::map<std::uint32_t, std::vector<double>> histories;
  for (const auto& [device, value] : readings) {
    std::vector<double>& history = histories[device];
    history.push_back(value);
    const auto last = std::span(history).last(std::min(history.size(), kReadingsInMean));
    double sum = 0;
    double size = 0;
    for (const double each : last) {
      sum += each;
      size += std::abs(each);
    }
    const auto count = static_cast<double>(last.size());
    const Spike spike{device, std::ssize(history) - 1, value, sum / count};
    const double excess = std::abs(value - spike.mean) - (threshold * std::abs(spike.mean));
    const double doubt = kRoundingOfMean * (1 + threshold) * size / count;
    if (excess > doubt) {
      expected.add(spike);
    } else if (excess >= -doubt) {
      expected.allow(spike);
    }
  }
}

void build(Application& app) {
  const double threshold = app.keys().number("threshold");
  const auto reading_of = [](const Row& row) { return DeviceReading{row.key(), row.value(0)}; };
  std::vector<DeviceReading> readings =
      app.has_file() ? app.read(reading_of) : generate_readings(app);
  double largest = 0;
  for (const DeviceReading& reading : readings)
    largest = std::max(largest, std::abs(reading.value));
  app.tolerate(1e-9, kRoundingOfMean * largest);  // Readings of both signs may cancel.

  const auto device_of = [](const DeviceReading& reading) { return reading.device; };
  app.deals_by<DeviceReading>(device_of);
  const auto spikes =
      app.source(std::move(readings))
          .key_by(device_of)
          .process([threshold](MovingSum& last, const DeviceReading& reading, Sender<Spike>& out) {
            const double sum = last.add(reading.value);
            const auto count =
                static_cast<double>(std::min<std::int64_t>(last.rows(), kReadingsInMean));
            if (std::abs((reading.value * count) - sum) > threshold * std::abs(sum)) [[unlikely]] {
              out.send({reading.device, last.rows() - 1, reading.value, sum / count});
            }
          })
          .named("detect");
  app.output(spikes, {{"key", &Spike::device, As::key},
                      {"row", &Spike::row},
                      {"value", &Spike::value},
                      {"mean", &Spike::mean}});
  app.reference([threshold](std::span<const DeviceReading> input, Expected<Spike>& expected) {
    find_spikes_naively(input, threshold, expected);
  });
  app.saves<DeviceReading>("reading",
                           {{"key", &DeviceReading::device}, {"value", &DeviceReading::value}});
}

}  // namespace

HEADRACE_WORKLOAD(spike) {
  part.description = "Finds the readings that are far from the mean of their device's last 1,000.";
  part.builds(build);
  part.reads_table({.values = 1});
  part.default_for("keys", 64);
  part.number("threshold", 0, 1e6, "The share of the mean by which a spike differs from it.")
      .by_default(0.025);
}

}  // namespace headrace::spike
