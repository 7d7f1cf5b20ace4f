#include "skyline/sieve.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "skyline/targets.hpp"

namespace headrace::detail {
namespace {

using Row = Dominance::Row;
using Table = Sieve::Table;

/// The cells that a point lies in.
class Cells {
 public:
  template <class Lanes>
  void find(const Point& point, const Sieve::Grid& grid) {
    using Values = typename Lanes::Values;
    for (std::size_t d = 0; d < kMostDimensions; d += sizeof(Values) / sizeof(double)) {
      Values values;
      Values lows;
      Values factors;
      std::memcpy(&values, &point.values[d], sizeof values);
      std::memcpy(&lows, &grid.scale.lows()[d], sizeof lows);
      std::memcpy(&factors, &grid.scale.factors()[d], sizeof factors);
      values = (values - lows) * factors;
      values = values > grid.least ? values : grid.least;
      values = values < grid.most ? values : grid.most;
      std::memcpy(&bytes_[d * sizeof(double)], &values, sizeof values);
    }
  }

  std::size_t operator[](std::size_t d) const { return bytes_[d * sizeof(double) + kCellByte]; }

 private:
  static constexpr std::size_t kCellByte = std::endian::native == std::endian::little ? 6 : 1;

  alignas(64) std::array<std::uint8_t, kMostDimensions * sizeof(double)> bytes_;
};

template <std::size_t kDimensions>
struct Sift {
  static constexpr std::size_t kRun = 64;

  // Three passes over each run, so that no load waits for a recent store or a doubtful branch.
  template <class Lanes>
  static void run(std::span<const Point> points, const Sieve::Grid* shared_grid,
                  const Table* tables, std::span<Row> rows, std::size_t* passed) {
    const Sieve::Grid grid = *shared_grid;
    std::array<Cells, kRun> cells;
    std::size_t kept = 0;
    for (std::size_t first = 0; first < rows.size(); first += kRun) {
      const std::size_t count = std::min(kRun, rows.size() - first);
      for (std::size_t place = 0; place < count; ++place) {
        cells[place].template find<Lanes>(points[rows[first + place]], grid);
      }
      // Fetching during the look-ups keeps memory busy in both passes.
      const Point* coming = &points[std::min(rows[first] + 2 * kRun, points.size() - count)];
      std::uint64_t doubtful = 0;
      for (std::size_t place = count; place-- > 0;) {
        __builtin_prefetch(coming++);
        doubtful = 2 * doubtful + !under_strongest(tables, cells[place]);
      }
      for (; doubtful != 0; doubtful &= doubtful - 1) {
        const auto place = static_cast<std::size_t>(std::countr_zero(doubtful));
        rows[kept] = rows[first + place];
        kept += !under_any<Lanes>(tables, cells[place]);
      }
    }
    *passed = kept;
  }

  static bool under_strongest(const Table* tables, const Cells& cells) {
    std::uint64_t shared = ~std::uint64_t{0};
    for (std::size_t d = 0; d < kDimensions; ++d) shared &= tables[d].strongest_lower[cells[d]];
    return shared != 0;
  }

  template <class Lanes>
  static bool under_any(const Table* tables, const Cells& cells) {
    using Words = typename Lanes::Words;
    Words found{};
    for (std::size_t word = 0; word < Sieve::kMostStrongPoints / 64; word += sizeof(Words) / 8) {
      Words shared = ~Words{};
      for (std::size_t d = 0; d < kDimensions; ++d) {
        Words bits;
        std::memcpy(&bits, &tables[d].lower[cells[d]].words[word], sizeof bits);
        shared &= bits;
      }
      found |= shared;
    }
    return Lanes::any(found);
  }
};

using SiftFunction = void(std::span<const Point>, const Sieve::Grid*, const Table*, std::span<Row>,
                          std::size_t*);

template <class Target, std::size_t... kIndex>
SiftFunction* sift_for(std::size_t dimensions, std::index_sequence<kIndex...> /*all*/) {
  static constexpr std::array<SiftFunction*, kMostDimensions> kLoops = {
      Target::template run<Sift<kIndex + 1>>...};
  return kLoops[dimensions - 1];
}

}  // namespace

Sieve::Sieve(const Dominance& set, const UnitScale& scale)
    : set_(set), grid_{.scale = scale}, tables_(set.dimensions()) {}

void Sieve::set_strong_points(std::span<const Row> rows) {
  std::memset(static_cast<void*>(tables_.data()), 0, tables_.size() * sizeof(Table));
  for (std::size_t strong = 0; strong < rows.size(); ++strong) {
    Cells cells;
    cells.find<PortableLanes>(set_.points()[rows[strong]], grid_);
    for (std::size_t d = 0; d < tables_.size(); ++d) {
      if (cells[d] + 1 == kCells) continue;
      tables_[d].lower[cells[d] + 1].words[strong / 64] |= std::uint64_t{1} << (strong % 64);
    }
  }
  for (Table& table : tables_) {
    Bits so_far;
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      for (std::size_t word = 0; word < so_far.words.size(); ++word) {
        so_far.words[word] |= table.lower[cell].words[word];
        table.lower[cell].words[word] = so_far.words[word];
      }
      table.strongest_lower[cell] = so_far.words[0];
    }
  }
}

std::size_t Sieve::sift(std::span<Row> rows) const {
  SiftFunction* const loop = with_target(set_.isa(), [&]<class Target>(Target /*target*/) {
    return sift_for<Target>(set_.dimensions(), std::make_index_sequence<kMostDimensions>{});
  });
  std::size_t passed = 0;
  loop(set_.points(), &grid_, tables_.data(), rows, &passed);
  return passed;
}

}  // namespace headrace::detail
