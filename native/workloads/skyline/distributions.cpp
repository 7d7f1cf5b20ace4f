#include "skyline/distributions.hpp"

#include <algorithm>
#include <span>

namespace headrace::detail {
namespace {

class PointDrawer {
 public:
  PointDrawer(Distribution distribution, Twister& random)
      : distribution_(distribution), random_(random) {}

  void draw(std::span<double> values) {
    if (distribution_ == Distribution::independent) {
      for (double& value : values) value = uniform();
      return;
    }
    do {
      draw_in_plane(values);
    } while (std::ranges::any_of(values, [](double value) { return value < 0 || value > 1; }));
  }

 private:
  double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  /// Within `reach` of 0, but for six standard deviations.
  double bell(double reach) { return normal_(random_) * reach / 6; }

  double mean_of_uniforms(std::size_t count) {
    double sum = 0;
    for (std::size_t drawn = 0; drawn < count; ++drawn) sum += uniform();
    return sum / static_cast<double>(count);
  }

  /// Picks a plane across the diagonal, and moves within it. Correlated points have planes far
  /// apart and stay near the diagonal; anti-correlated ones do the opposite.
  void draw_in_plane(std::span<double> values) {
    const bool correlated = distribution_ == Distribution::correlated;
    const double centre = correlated ? mean_of_uniforms(values.size()) : 0.5 + bell(0.25);
    const double reach = std::min(centre, 1 - centre);
    std::ranges::fill(values, centre);
    for (std::size_t d = 0; d < values.size(); ++d) {
      const double shift = correlated ? bell(reach) : (2 * uniform() - 1) * reach;
      values[d] += shift;
      values[d + 1 < values.size() ? d + 1 : 0] -= shift;
    }
  }

  Distribution distribution_;
  Twister& random_;
  std::normal_distribution<double> normal_;
};

}  // namespace

std::vector<Point> draw_points(std::size_t count, std::size_t dimensions, Distribution distribution,
                               Twister& random) {
  PointDrawer drawer(distribution, random);
  std::vector<Point> points(count);
  for (Point& point : points) drawer.draw(std::span(point.values).first(dimensions));
  return points;
}

}  // namespace headrace::detail
