#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "headrace/platform/cpu.hpp"
#include "skyline/lanes.hpp"
#include "skyline/point.hpp"

namespace headrace::detail {

/// Tests many of a set's points at a time, known by their rows, and remembers the dominated ones.
class Dominance {
 public:
  using Row = std::uint32_t;

  /// A bit for each dimension in which a point is no smaller than a pivot. A point can be dominated
  /// only from a region whose bits are among its own.
  using Region = std::uint8_t;

  /// Borrows `points`. The CPU must have `isa`.
  Dominance(std::span<const Point> points, std::size_t dimensions, VectorIsa isa);

  [[nodiscard]] std::span<const Point> points() const noexcept { return points_; }
  [[nodiscard]] std::size_t dimensions() const noexcept { return dimensions_; }
  [[nodiscard]] VectorIsa isa() const noexcept { return isa_; }
  [[nodiscard]] std::vector<Point> points_of(std::span<const Row> rows) const;

  /// Adds the points of `rows` to `blocks`, starting with a new block.
  void pack(std::span<const Row> rows, std::vector<PointBlock>& blocks) const;

  /// Writes the region of each of `rows` to `regions`.
  void find_regions(Row pivot, std::span<const Row> rows, Region* regions) const;

  void mark(Row row, bool dominated) noexcept { dominated_[row] |= dominated; }

  /// Marks those of `rows` that a point of `blocks` dominates.
  void mark_under(std::span<const PointBlock> blocks, std::span<const Row> rows);

  /// The same, but faster, given the bits of the dimensions in which all of `blocks` are known to
  /// be smaller than all of `rows`. They must be some of the dimensions, but not all.
  void mark_under(std::span<const PointBlock> blocks, std::span<const Row> rows, unsigned settled);

  /// Moves the rows that are not marked to the front, in order, and returns them.
  [[nodiscard]] std::span<Row> unmarked(std::span<Row> rows) const noexcept;

  /// Those of `rows` that no other of them dominates, by testing every pair.
  [[nodiscard]] std::span<Row> undominated_among(std::span<Row> rows);

  struct Loops;

 private:
  std::span<const Point> points_;
  std::size_t dimensions_;
  VectorIsa isa_;
  const Loops* loops_;  ///< by the number of dimensions to compare, from 1
  std::vector<std::uint8_t> dominated_;
  std::vector<PointBlock> scratch_;
};

}  // namespace headrace::detail
