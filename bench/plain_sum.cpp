// What `workload=sum` computes by default, as one specialised loop over the same rows: the
// sum of each of 2,836 keys' last 1,000 values, every 25 values. Prints tuples a second.

#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <vector>

#include "sum/number_input.hpp"

namespace {

constexpr std::uint32_t kKeys = *headrace::detail::kNumberDefaults.keys;
constexpr std::uint32_t kSlide = 25;
constexpr std::uint32_t kSlices = 1000 / kSlide;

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

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace headrace::detail;
  const NumberInput input(kTupleType<double>, kNumberDefaults.window, Settings(), Columns());
  const std::size_t rows = input.lap().rows();
  const KeyId* const keys = input.lap().keys.data();
  const auto* const values = reinterpret_cast<const double*>(input.lap().tuples.data());

  std::vector<Slice> slices(kKeys);
  std::vector<Window> windows(kKeys);
  double all_results = 0;
  double tuples = 0;
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  for (; elapsed.count() < 0.5; elapsed = std::chrono::steady_clock::now() - start) {
    for (std::size_t row = 0; row < rows; ++row) {
      Slice& slice = slices[keys[row]];
      slice.sum += values[row];
      if (--slice.missing_rows != 0) continue;
      Window& window = windows[keys[row]];
      const std::uint32_t place = slice.number % kSlices;
      window[place / 4][place % 4] = slice.sum;
      slice = {.number = slice.number + 1};
      if (slice.number >= kSlices) all_results += sum_of(window);
    }
    tuples += static_cast<double>(rows);
  }
  // The second number keeps the work from being optimised away.
  std::cout << tuples / elapsed.count() << ' ' << all_results << '\n';
}
