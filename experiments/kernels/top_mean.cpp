// The mean of each window's k largest values.
#include <algorithm>
#include <headrace/kernel.hpp>
#include <numeric>
#include <vector>

using Values = std::vector<double>;

headrace::Kernel make_kernel(const headrace::Params& params) {
  const auto k = params.get<std::size_t>("k", 10);
  const auto largest = [k](std::span<const double> values) {
    Values top(std::min(k, values.size()));
    std::ranges::partial_sort_copy(values, top, std::greater{});
    return top;
  };
  const auto mean_of_largest = [largest](std::span<const Values> parts) {
    Values all;
    for (const Values& part : parts) all.insert(all.end(), part.begin(), part.end());
    const Values top = largest(all);
    return std::accumulate(top.begin(), top.end(), 0.0) / static_cast<double>(top.size());
  };
  return headrace::two_stage(largest, mean_of_largest);
}
