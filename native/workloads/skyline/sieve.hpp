#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "skyline/dominance.hpp"
#include "skyline/unit_scale.hpp"

namespace headrace::detail {

/// Tests a point against all of a few strong ones at once, with one look-up per dimension.
///
/// Each dimension is cut into cells, and each cell has a bit for every strong point in a lower one.
/// A bit that all of a point's cells have is a strong point that is smaller in every dimension. So
/// the sieve passes some dominated points, but never stops one of the skyline.
class Sieve {
 public:
  static constexpr std::size_t kMostStrongPoints = 512;
  static constexpr std::size_t kStrongestPoints = 64;
  static constexpr std::size_t kCells = 256;

  struct alignas(64) Bits {
    std::array<std::uint64_t, kMostStrongPoints / 64> words{};
  };

  /// The cells of one dimension.
  struct Table {
    std::array<Bits, kCells> lower;

    /// The first word of each of `lower`. It stops most points, and stays in the nearest cache.
    std::array<std::uint64_t, kCells> strongest_lower;
  };

  /// From 2^-15 to just under 2, one byte of a double rises with it, by sixteen to an octave. That
  /// byte of a scaled value is its cell, so cells are finest where the skyline is.
  struct Grid {
    UnitScale scale;
    double least = 0x1p-15;
    double most = 1.99;
  };

  Sieve(const Dominance& set, const UnitScale& scale);

  /// The `kStrongestPoints` should come first.
  void set_strong_points(std::span<const Dominance::Row> rows);

  /// Moves the rows that pass to the front, in order, and returns how many they are.
  [[nodiscard]] std::size_t sift(std::span<Dominance::Row> rows) const;

 private:
  const Dominance& set_;
  Grid grid_;
  std::vector<Table> tables_;
};

}  // namespace headrace::detail
