// One window of `workload=skyline`, 300,000 independent points in six dimensions, with no engine
// around it. Prints points a second for the kernel that is named: `bskytree` or `bnl`.

#include <algorithm>
#include <chrono>
#include <exception>
#include <iostream>
#include <string_view>

#include "skyline/bskytree.hpp"
#include "skyline/distributions.hpp"
#include "skyline/nested_loops.hpp"

namespace {

using namespace headrace::detail;

constexpr std::size_t kPoints = 300'000;
constexpr std::size_t kDimensions = 6;

Skyline sorted(Skyline skyline) {
  std::ranges::sort(skyline);
  return skyline;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view kernel = argc == 2 ? argv[1] : "";
  if (kernel != "bskytree" && kernel != "bnl") {
    std::cerr << "usage: skyline_kernels bskytree|bnl\n";
    return 2;
  }
  Twister random(1);
  const auto points = draw_points(kPoints, kDimensions, Distribution::independent, random);
  if (sorted(bskytree(points, kDimensions)) != sorted(block_nested_loop(points))) {
    std::cerr << "the two kernels give different skylines\n";
    return 1;
  }

  double points_read = 0;
  std::size_t skyline_size = 0;
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  for (; elapsed.count() < 1; elapsed = std::chrono::steady_clock::now() - start) {
    skyline_size =
        (kernel == "bnl" ? block_nested_loop(points) : bskytree(points, kDimensions)).size();
    points_read += kPoints;
  }
  std::cout << points_read / elapsed.count() << ' ' << skyline_size << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
