#include "skyline/nested_loops.hpp"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "skyline/dominance.hpp"
#include "skyline/targets.hpp"

namespace headrace::detail {
namespace {

using Row = Dominance::Row;

// Both sides of the inner loop stay in the cache.
constexpr std::size_t kRowsAtOnce = 512;
constexpr std::size_t kBlocksAtOnce = 16;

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

/// By sum, and by value where rounding makes sums equal.
std::vector<Row> dominators_first(std::span<const Point> points) {
  constexpr double kSummable = 1e300;  // opposite infinities would add up to NaN
  std::vector<std::pair<double, Row>> sums(points.size());
  for (Row row = 0; row < points.size(); ++row) {
    sums[row].second = row;
    for (const double value : points[row].values) {
      sums[row].first += std::clamp(value, -kSummable, kSummable);
    }
  }
  std::ranges::sort(sums, [points](const auto& a, const auto& b) {
    return std::tie(a.first, points[a.second].values) < std::tie(b.first, points[b.second].values);
  });
  std::vector<Row> rows(sums.size());
  std::ranges::transform(sums, rows.begin(), &std::pair<double, Row>::second);
  return rows;
}

}  // namespace

Skyline block_nested_loop(std::span<const Point> points, VectorIsa isa) {
  Skyline candidates;
  with_target(isa, [&]<class Target>(Target /*target*/) {
    Target::template run<SelfOrganisingLoop>(points, &candidates);
  });
  return candidates;
}

Skyline presorted_nested_loop(std::span<const Point> points, std::size_t dimensions,
                              VectorIsa isa) {
  Dominance set(points, dimensions, isa);
  std::vector<Row> sorted = dominators_first(points);
  std::vector<Row> skyline;
  std::vector<PointBlock> blocks;
  for (std::size_t first = 0; first < sorted.size(); first += kRowsAtOnce) {
    std::span<Row> rows(&sorted[first], std::min(kRowsAtOnce, sorted.size() - first));
    for (std::size_t block = 0; block < blocks.size() && !rows.empty(); block += kBlocksAtOnce) {
      set.mark_under({&blocks[block], std::min(kBlocksAtOnce, blocks.size() - block)}, rows);
      rows = set.unmarked(rows);
    }
    rows = set.undominated_among(rows);
    set.pack(rows, blocks);
    skyline.insert(skyline.end(), rows.begin(), rows.end());
  }
  return set.points_of(skyline);
}

}  // namespace headrace::detail
