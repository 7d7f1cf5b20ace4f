#include "skyline/bskytree.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "skyline/dominance.hpp"
#include "skyline/pivot.hpp"
#include "skyline/prefilter.hpp"

namespace headrace::detail {
namespace {

using Row = Dominance::Row;
using Region = Dominance::Region;

// Testing this many points, a block at a time, costs less than splitting them.
constexpr std::size_t kLeafPoints = 128;

// Whatever gets this deep becomes a leaf, so no input can overflow the stack.
constexpr std::size_t kDeepest = 48;

constexpr bool can_dominate(Region from, Region to) { return (from & ~to) == 0; }

/// The skyline of one region of its parent's pivot: a pivot with children, or else a leaf's blocks.
struct Subtree {
  Region region = 0;
  Row pivot = 0;
  std::vector<Subtree> children;
  std::size_t first_block = 0;
  std::size_t block_count = 0;
};

class TreeBuilder {
 public:
  explicit TreeBuilder(Dominance& set) : set_(set) {
    blocks_.reserve(set.points().size() / PointBlock::kPoints);
  }

  /// Also adds the subtree's points to `skyline`. Nothing outside `rows` may dominate them.
  Subtree build(std::span<Row> rows, Region region, std::size_t depth) {
    Subtree tree;
    tree.region = region;
    if (rows.size() <= kLeafPoints || depth == kDeepest) {
      make_leaf(tree, rows);
      return tree;
    }
    tree.pivot = balanced_pivot(set_, rows, depth);
    const auto starts = sort_by_region(tree.pivot, rows, depth);
    for (const Row row : rows.subspan(starts[kAllDimensions])) {
      if (set_.points()[row].values == set_.points()[tree.pivot].values) skyline.push_back(row);
    }
    // In rising order, each region comes after all that can dominate it.
    for (Region next = 0; next < kAllDimensions; ++next) {
      std::span<Row> members = rows.subspan(starts[next], starts[next + 1] - starts[next]);
      if (members.empty()) continue;
      for (const Subtree& sibling : tree.children) {
        if (!can_dominate(sibling.region, next)) continue;
        mark_under(sibling, members, next ^ sibling.region, depth + 1);
        members = set_.unmarked(members);
      }
      if (!members.empty()) tree.children.push_back(build(members, next, depth + 1));
    }
    return tree;
  }

  std::vector<Row> skyline;

 private:
  struct Scratch {
    std::vector<Region> regions;
    std::vector<Row> rows;
  };

  void make_leaf(Subtree& leaf, std::span<Row> rows) {
    rows = set_.undominated_among(rows);
    skyline.insert(skyline.end(), rows.begin(), rows.end());
    leaf.first_block = blocks_.size();
    set_.pack(rows, blocks_);
    leaf.block_count = blocks_.size() - leaf.first_block;
  }

  /// The regions of `rows`, with room for as many rows.
  Scratch& locate(Row pivot, std::span<const Row> rows, std::size_t depth) {
    Scratch& scratch = scratch_[depth];
    if (scratch.rows.size() < rows.size()) {
      scratch.regions.resize(rows.size());
      scratch.rows.resize(rows.size());
    }
    set_.find_regions(pivot, rows, scratch.regions.data());
    return scratch;
  }

  /// Returns where each region starts.
  std::array<Row, kAllDimensions + 1> sort_by_region(Row pivot, std::span<Row> rows,
                                                     std::size_t depth) {
    Scratch& scratch = locate(pivot, rows, depth);
    std::array<Row, kAllDimensions + 1> bounds{};
    for (std::size_t place = 0; place < rows.size(); ++place) ++bounds[scratch.regions[place]];
    for (std::size_t region = 1; region < bounds.size(); ++region) {
      bounds[region] += bounds[region - 1];
    }
    for (std::size_t place = rows.size(); place-- > 0;) {
      scratch.rows[--bounds[scratch.regions[place]]] = rows[place];
    }
    std::copy_n(scratch.rows.begin(), rows.size(), rows.begin());
    return bounds;
  }

  /// In the dimensions of `settled`, a pivot lies between the points of `tree` and `rows`.
  void mark_under(const Subtree& tree, std::span<const Row> rows, unsigned settled,
                  std::size_t depth) {
    if (tree.block_count > 0) {
      set_.mark_under({&blocks_[tree.first_block], tree.block_count}, rows, settled);
      return;
    }
    Scratch& scratch = locate(tree.pivot, rows, depth);
    Region* const regions = scratch.regions.data();
    Row* const exposed = scratch.rows.data();
    for (std::size_t place = 0; place < rows.size(); ++place) {
      set_.mark(rows[place], regions[place] == kAllDimensions);
    }
    for (const Subtree& child : tree.children) {
      std::size_t count = 0;
      for (std::size_t place = 0; place < rows.size(); ++place) {
        exposed[count] = rows[place];
        count += can_dominate(child.region, regions[place]);
      }
      const std::span<const Row> alive = set_.unmarked({exposed, count});
      if (!alive.empty()) mark_under(child, alive, settled, depth + 1);
    }
  }

  Dominance& set_;
  std::vector<PointBlock> blocks_;
  std::array<Scratch, kDeepest> scratch_;
};

}  // namespace

Skyline bskytree(std::span<const Point> points, std::size_t dimensions, VectorIsa isa) {
  // The tree visits its points many times, so they are worth copying together.
  const std::vector<Point> candidates = prefilter(Dominance(points, dimensions, isa));
  Dominance set(candidates, dimensions, isa);
  std::vector<Row> rows(candidates.size());
  std::iota(rows.begin(), rows.end(), Row{0});
  TreeBuilder builder(set);
  builder.build(rows, 0, 0);
  return set.points_of(builder.skyline);
}

}  // namespace headrace::detail
