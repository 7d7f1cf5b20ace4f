#include "headrace/window/sliding_quantile.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "headrace/window/vector_folds.hpp"

namespace headrace::detail {
namespace {

double draw_value(std::mt19937_64& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr std::array kAwkward{kInfinity, -kInfinity, kMissing<double>, 0.0, -0.0, 1e308};
  if (random() % 4 == 0) return kAwkward[random() % kAwkward.size()];
  return static_cast<double>(random() % 40) - 20;
}

std::vector<double> sorted_present(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !is_present(value); });
  std::ranges::sort(values);
  return values;
}

TEST(SlidingQuantile, EveryInstructionSetSortsARun) {
  std::mt19937_64 random(1);
  for (std::size_t round = 0; round < 1000; ++round) {
    std::vector<double> values(1 + round % VectorFolds::kMostSorted);
    std::ranges::generate(values, [&] { return draw_value(random); });
    for (const VectorIsa isa : {VectorIsa::baseline, VectorIsa::avx2, VectorIsa::avx512}) {
      if (isa > best_vector_isa()) continue;
      std::vector<double> sorted = values;
      sorted.resize(vector_folds(isa).sort(sorted));
      ASSERT_EQ(sorted, sorted_present(values));
    }
  }
}

TEST(SlidingQuantile, TheMedianFollowsWindowsThatOpenAndCloseAtRandom) {
  std::mt19937_64 random(2);
  SlidingQuantile sliding;
  std::deque<std::vector<double>> open;
  for (int step = 0; step < 6000; ++step) {
    if (open.empty() || (open.size() < 20 && random() % 2 == 0)) {
      sliding.open(20);
      open.emplace_back();
    } else {
      const std::vector<double> sorted = sorted_present(open.front());
      const double expected = sorted.empty() ? kMissing<double>
                                             : std::midpoint(sorted[(sorted.size() - 1) / 2],
                                                             sorted[sorted.size() / 2]);
      const Cell found = sliding.close();
      ASSERT_TRUE(is_present(expected) ? found.real() == expected : !is_present(found.real()));
      ASSERT_EQ(found.rows(), std::ssize(open.front()));
      open.pop_front();
    }
    const double level = random() % 2 == 0 ? step : 0;
    for (auto rows = random() % (random() % 8 == 0 ? 80 : 4); !open.empty() && rows != 0; --rows) {
      const double value = level + draw_value(random);
      sliding.add(value);
      for (std::vector<double>& window : open) window.push_back(value);
    }
  }
}

}  // namespace
}  // namespace headrace::detail
