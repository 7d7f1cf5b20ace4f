// Work whose amount is exact: `steps` updates of a table, which all cost the same. It is a kernel,
// or with -DAS_PROGRAM a program that takes the steps as its argument.
#include <array>
#include <cstdint>
#include <cstdlib>

namespace {

// Of 256 KiB, so that a neighbour on the core or in its cache slows it, as it does real work.
std::array<std::uint32_t, 1 << 16> counts;

std::uint64_t work(std::uint64_t state, std::uint64_t steps) {
  for (std::uint64_t step = 0; step < steps; ++step) {
    state += 0x9e3779b97f4a7c15;
    volatile std::uint32_t& count = counts[((state ^ (state >> 29)) * 0xbf58476d1ce4e5b9) >> 48];
    count = count + 1;
  }
  return state;
}

}  // namespace

#ifdef AS_PROGRAM
int main(int count, char** words) {
  return count != 2 || work(0, std::strtoull(words[1], nullptr, 10)) == 1;
}
#else
#include <headrace/kernel.hpp>

headrace::Kernel make_kernel(const headrace::Params& params) {
  const auto steps = params.get<std::size_t>("steps", 1);
  return headrace::whole([steps](std::span<const double> values) {
    return values.front() + static_cast<double>(work(values.size(), steps) >> 48);
  });
}
#endif
