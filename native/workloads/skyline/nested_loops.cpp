#include "skyline/nested_loops.hpp"

#include <algorithm>

#include "skyline/dominance.hpp"
#include "skyline/targets.hpp"

namespace headrace::detail {
namespace {

struct SelfOrganisingLoop {
  template <class Lanes>
  static void run(std::span<const Point> points, Skyline* candidates) {
    for (const Point& point : points) offer<Lanes>(point, *candidates);
  }

  template <class Lanes>
  static void offer(const Point point, Skyline& candidates) {
    for (auto rival = candidates.begin(); rival != candidates.end();) {
      const bool loses = Lanes::at_most(*rival, point) == kAllDimensions;
      const bool wins = Lanes::at_most(point, *rival) == kAllDimensions;
      if (loses == wins) [[likely]] {
        ++rival;
      } else if (loses) {
        // Halfway to the front is faster than all the way: one win displaces no proven point.
        std::iter_swap(rival, candidates.begin() + (rival - candidates.begin()) / 2);
        return;
      } else {
        const auto place = rival - candidates.begin();
        *rival = candidates.back();
        candidates.pop_back();
        rival = candidates.begin() + place;
      }
    }
    candidates.push_back(point);
  }
};

}  // namespace

Skyline block_nested_loop(std::span<const Point> points, VectorIsa isa) {
  Skyline candidates;
  with_target(isa, [&]<class Target>(Target /*target*/) {
    Target::template run<SelfOrganisingLoop>(points, &candidates);
  });
  return candidates;
}

}  // namespace headrace::detail
