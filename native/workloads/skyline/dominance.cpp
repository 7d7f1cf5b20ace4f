#include "skyline/dominance.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>
#include <utility>

#include "headrace/platform/arguments.hpp"
#include "skyline/targets.hpp"

namespace headrace::detail {
namespace {

using Row = Dominance::Row;

struct FindRegions {
  using Function = void(const Point*, Row, std::span<const Row>, Dominance::Region*);

  template <class Lanes>
  static void run(const Point* points, Row pivot_row, std::span<const Row> rows,
                  Dominance::Region* regions) {
    const Point pivot = points[pivot_row];
    for (const Row row : rows) {
      *regions++ = static_cast<Dominance::Region>(Lanes::at_most(pivot, points[row]));
    }
  }
};

using MarkFunction = void(const Point*, std::span<const PointBlock>, std::span<const Row>, unsigned,
                          std::uint8_t*);

template <std::size_t kDimensions, Twins kTwins>
struct MarkUnder {
  // No early exit: a mispredicted branch costs as much as several blocks.
  template <class Lanes>
  static void run(const Point* points, std::span<const PointBlock> blocks,
                  std::span<const Row> rows, unsigned compared, std::uint8_t* dominated) {
    Dimensions<kDimensions> dimensions;
    for (std::size_t& d : dimensions) {
      d = static_cast<std::size_t>(std::countr_zero(compared));
      compared &= compared - 1;
    }
    for (const Row row : rows) {
      unsigned found = 0;
      for (const PointBlock& block : blocks) {
        found |= Lanes::template dominators<kTwins>(block, points[row], dimensions);
      }
      dominated[row] |= found != 0;
    }
  }
};

}  // namespace

struct Dominance::Loops {
  FindRegions::Function* find_regions;
  MarkFunction* mark_without_twins;
  MarkFunction* mark_with_twins;
};

namespace {

template <class Target, std::size_t... kIndex>
const Dominance::Loops* loops_for(std::index_sequence<kIndex...> /*all*/) {
  static constexpr std::array kLoops = {
      Dominance::Loops{Target::template run<FindRegions>,
                       Target::template run<MarkUnder<kIndex + 1, Twins::impossible>>,
                       Target::template run<MarkUnder<kIndex + 1, Twins::possible>>}...};
  return kLoops.data();
}

}  // namespace

Dominance::Dominance(std::span<const Point> points, std::size_t dimensions, VectorIsa isa)
    : points_(points), dimensions_(dimensions), isa_(isa), dominated_(points.size()) {
  require_between("dimensions", static_cast<long long>(dimensions), 1, kMostDimensions);
  if (points.size() > std::numeric_limits<Row>::max()) {
    throw std::length_error("a window has more than 2^32 points; shorten it");
  }
  loops_ = with_target(isa, [&]<class Target>(Target /*target*/) {
    return loops_for<Target>(std::make_index_sequence<kMostDimensions>{});
  });
}

std::vector<Point> Dominance::points_of(std::span<const Row> rows) const {
  std::vector<Point> chosen;
  chosen.reserve(rows.size());
  for (const Row row : rows) chosen.push_back(points_[row]);
  return chosen;
}

void Dominance::pack(std::span<const Row> rows, std::vector<PointBlock>& blocks) const {
  for (std::size_t first = 0; first < rows.size(); first += PointBlock::kPoints) {
    PointBlock& block = blocks.emplace_back();
    for (std::size_t lane = 0; lane < PointBlock::kPoints; ++lane) {
      // Spare lanes repeat the last point, which changes no answer.
      const Point& point = points_[rows[std::min(first + lane, rows.size() - 1)]];
      for (std::size_t d = 0; d < dimensions_; ++d) block.columns[d][lane] = point.values[d];
    }
  }
}

void Dominance::find_regions(Row pivot, std::span<const Row> rows, Region* regions) const {
  loops_->find_regions(points_.data(), pivot, rows, regions);
}

void Dominance::mark_under(std::span<const PointBlock> blocks, std::span<const Row> rows) {
  loops_[dimensions_ - 1].mark_with_twins(points_.data(), blocks, rows, kAllDimensions,
                                          dominated_.data());
}

void Dominance::mark_under(std::span<const PointBlock> blocks, std::span<const Row> rows,
                           unsigned settled) {
  const unsigned open = ((1U << dimensions_) - 1) & ~settled;
  loops_[std::popcount(open) - 1].mark_without_twins(points_.data(), blocks, rows, open,
                                                     dominated_.data());
}

std::span<Row> Dominance::unmarked(std::span<Row> rows) const noexcept {
  std::size_t kept = 0;
  for (const Row row : rows) {
    rows[kept] = row;
    kept += 1 - dominated_[row];
  }
  return rows.first(kept);
}

std::span<Row> Dominance::undominated_among(std::span<Row> rows) {
  scratch_.clear();
  pack(rows, scratch_);
  mark_under(scratch_, rows);
  return unmarked(rows);
}

}  // namespace headrace::detail
