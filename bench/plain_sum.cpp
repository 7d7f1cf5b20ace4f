// What `workload=sum` computes by default, as one specialised loop with no engine around it: the
// sum of each of 2,836 keys' last 1,000 values, every 25 values. Prints tuples a second.

#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <random>
#include <vector>

namespace {

constexpr std::uint32_t kKeys = 2836;
constexpr std::uint32_t kSlide = 25;
constexpr std::uint32_t kSlices = 1000 / kSlide;
constexpr std::size_t kRows = std::size_t{1} << 20;

struct Slice {
  double sum = 0;
  std::uint32_t missing_rows = kSlide;
  std::uint32_t number = 0;
};

using Quad = double __attribute__((vector_size(4 * sizeof(double))));
using Window = std::array<Quad, kSlices / 4>;

double sum_of(const Window& window) {
  Quad sums{};
  for (const Quad quad : window) sums += quad;
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

}  // namespace

int main() {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same input every time
  std::vector<std::uint32_t> keys(kRows);
  std::vector<double> values(kRows);
  for (std::uint32_t& key : keys) key = static_cast<std::uint32_t>(random() % kKeys);
  for (double& value : values) value = static_cast<double>(random() % 10'000) / 100;

  std::vector<Slice> slices(kKeys);
  std::vector<Window> windows(kKeys);
  double all_results = 0;
  double tuples = 0;
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  for (; elapsed.count() < 1; elapsed = std::chrono::steady_clock::now() - start) {
    for (std::size_t row = 0; row < kRows; ++row) {
      Slice& slice = slices[keys[row]];
      slice.sum += values[row];
      if (--slice.missing_rows != 0) continue;
      Window& window = windows[keys[row]];
      const std::uint32_t place = slice.number % kSlices;
      window[place / 4][place % 4] = slice.sum;
      slice = {.number = slice.number + 1};
      if (slice.number >= kSlices) all_results += sum_of(window);
    }
    tuples += kRows;
  }
  // The second number keeps the work from being optimised away.
  std::cout << tuples / elapsed.count() << ' ' << all_results << '\n';
}
