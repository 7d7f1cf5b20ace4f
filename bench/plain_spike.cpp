// What `workload=spike` computes by default, as one loop over the same readings. A device is an
// index into an array, and only a spike costs a division. Prints readings a second.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "application_input.hpp"
#include "plain_loop.hpp"

namespace {

constexpr std::int64_t kDevices = 64;
constexpr std::int64_t kReadingsInMean = 1000;
constexpr double kThreshold = 0.025;

struct Reading {
  std::uint32_t device;
  double value;
};

/// As in the workload, nothing is subtracted, so that a huge reading leaves no trace.
struct Device {
  double newer = 0;
  std::int64_t next = 0;
  std::int64_t rows = 0;

  // Before `next` are the newer readings. From there on, each older one is summed with those after.
  std::array<double, kReadingsInMean + 1> ring{};
};

struct SpikeLoop {
  void run(std::int64_t /*lap*/, auto& emit) {
    for (const Reading& reading : readings) {
      __builtin_prefetch(reinterpret_cast<const char*>(&reading) + 2048);
      const auto [key, value] = reading;
      Device& device = devices[key];
      if (device.next == kReadingsInMean) {
        std::partial_sum(device.ring.rbegin(), device.ring.rend(), device.ring.rbegin());
        device.next = 0;
        device.newer = 0;
      }
      device.ring[device.next++] = value;
      device.newer += value;
      const double sum = device.ring[device.next] + device.newer;
      const auto count = static_cast<double>(std::min(++device.rows, kReadingsInMean));
      if (std::abs((value * count) - sum) > kThreshold * std::abs(sum)) {
        emit(std::int64_t{key}, device.rows - 1, value, sum / count);
      }
    }
  }

  void finish(auto& /*emit*/) {}

  const std::vector<Reading>& readings;
  std::vector<Device> devices = std::vector<Device>(kDevices);
};

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const headrace::bench::ApplicationInput input({{"workload", "spike"}, {"keys", kDevices}});
  const auto devices = input.column(0).words;
  const auto values = input.column(1).words;
  std::vector<Reading> readings(input.rows());
  for (std::size_t row = 0; row < readings.size(); ++row) {
    readings[row] = {static_cast<std::uint32_t>(devices[row]), std::bit_cast<double>(values[row])};
  }
  headrace::bench::run_loop(SpikeLoop{readings}, readings.size(), arguments[count - 1]);
}
