#include "skyline/prefilter.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "skyline/sieve.hpp"
#include "skyline/unit_scale.hpp"

namespace headrace::detail {
namespace {

using Row = Dominance::Row;

// Each round reads this many times the rows of all before it, and then renews the strong points.
constexpr std::size_t kGrowth = 3;
constexpr std::size_t kFirstRound = 256;
constexpr std::size_t kLongestRound = 65536;
constexpr std::size_t kRowsAtOnce = 4096;
constexpr std::size_t kScaleRows = 2048;

/// The points with the smallest sums so far.
class StrongPoints {
 public:
  StrongPoints(const Dominance& set, const UnitScale& scale) : set_(set), scale_(scale) {}

  void consider(std::span<const Row> rows) {
    for (const Row row : rows) {
      const double sum = scale_.sum(set_.points()[row]);
      if (sum < sum_to_beat_) ranked_.emplace_back(sum, row);
    }
  }

  std::vector<Row> strongest() {
    if (ranked_.size() > Sieve::kMostStrongPoints) {
      const auto beyond = ranked_.begin() + Sieve::kMostStrongPoints;
      std::ranges::nth_element(ranked_, beyond, {}, &Ranked::first);
      sum_to_beat_ = beyond->first;
      ranked_.erase(beyond, ranked_.end());
    }
    if (ranked_.size() > Sieve::kStrongestPoints) {
      std::ranges::nth_element(ranked_, ranked_.begin() + Sieve::kStrongestPoints, {},
                               &Ranked::first);
    }
    std::vector<Row> rows(ranked_.size());
    std::ranges::transform(ranked_, rows.begin(), &Ranked::second);
    return rows;
  }

 private:
  using Ranked = std::pair<double, Row>;

  const Dominance& set_;
  const UnitScale& scale_;
  std::vector<Ranked> ranked_;
  double sum_to_beat_ = std::numeric_limits<double>::infinity();
};

std::span<Row> append_rows(std::vector<Row>& rows, std::size_t first, std::size_t count) {
  rows.resize(rows.size() + count);
  const std::span<Row> added = std::span(rows).last(count);
  std::iota(added.begin(), added.end(), static_cast<Row>(first));
  return added;
}

}  // namespace

std::vector<Point> prefilter(const Dominance& set) {
  const std::size_t count = set.points().size();
  std::vector<Row> kept;
  append_rows(kept, 0, std::min(count, kScaleRows));
  if (count <= kFirstRound) return set.points_of(kept);

  const UnitScale scale(set, kept, kScaleRows);
  Sieve sieve(set, scale);
  StrongPoints strong(set, scale);
  kept.resize(kFirstRound);
  strong.consider(kept);
  for (std::size_t next = kFirstRound; next < count;) {
    sieve.set_strong_points(strong.strongest());
    for (const std::size_t end = std::min(count, next + std::min(kGrowth * next, kLongestRound));
         next < end;) {
      const std::span<Row> rows = append_rows(kept, next, std::min(kRowsAtOnce, end - next));
      const std::size_t passed = sieve.sift(rows);
      strong.consider(rows.first(passed));
      next += rows.size();
      kept.resize(kept.size() - rows.size() + passed);
    }
  }
  // The early rows have not met the strongest points yet.
  sieve.set_strong_points(strong.strongest());
  kept.resize(sieve.sift(kept));
  return set.points_of(kept);
}

}  // namespace headrace::detail
