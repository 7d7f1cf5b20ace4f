#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "headrace/memory/fifo.hpp"
#include "headrace/window/values.hpp"

namespace headrace::detail {

inline constexpr double kMedian = 0.5;

/// The quantile of the values that are present, with the number of all. It reorders them. `level`
/// is from 0 to 1, and between two values the result is interpolated linearly.
Cell quantile_of(std::span<double> values, double level = kMedian);

/// One quantile of one key's overlapping windows.
///
/// Rows are sorted once, in short runs that end at window bounds. Each run has a cut, and nothing
/// below a cut exceeds anything above one. A slide shifts the balance of the two sides by at most
/// its own rows, and on random data by about their square root. Two tournaments among the runs say
/// which value crosses next, so a row costs at worst the logarithm of the number of runs.
class SlidingQuantile {
 public:
  SlidingQuantile() = default;
  explicit SlidingQuantile(double level) : level_(level) {}

  /// Starts a window. `overlap` is the most that are open at once.
  void open(std::uint32_t overlap);

  /// Puts rows into all open windows.
  void add(double value) { values_.push_back(value); }
  void add(std::span<const double> values) {
    values_.insert(values_.end(), values.begin(), values.end());
  }

  /// Ends the oldest window.
  Cell close();

 private:
  /// Rows are numbered from the key's first on.
  struct Run {
    std::size_t first_row = 0;
    std::uint32_t size = 0;  // without the missing values
    std::uint32_t cut = 0;
  };

  struct Contender {
    static constexpr std::int64_t kNobody = std::numeric_limits<std::int64_t>::min();

    std::int64_t strength = kNobody;
    std::size_t slot = 0;
  };

  /// A node of both tournaments: for the greatest value below the cuts, and the least above.
  struct Match {
    Contender below;
    Contender above;
  };

  [[nodiscard]] std::size_t rows() const noexcept { return dropped_rows_ + values_.size(); }
  [[nodiscard]] std::span<double> from_row(std::size_t row) noexcept {
    return std::span(values_).subspan(row - dropped_rows_);
  }
  [[nodiscard]] double greatest_below() const noexcept;
  [[nodiscard]] double least_above() const noexcept;

  void sort_new_rows();
  void add_run(std::size_t first_row, std::span<const double> sorted);
  void drop_before(std::size_t row);
  void grow();
  void balance() noexcept;
  void replay(std::size_t slot) noexcept;

  double level_ = kMedian;
  std::vector<double> values_;
  std::size_t dropped_rows_ = 0;
  std::size_t sorted_rows_ = 0;
  Fifo<std::size_t> starts_;  // of the open windows
  std::vector<Run> runs_;     // a ring, whose size is a power of two
  std::size_t oldest_run_ = 0;
  std::size_t live_runs_ = 0;
  std::vector<Match> matches_;  // 1 is the final, 2n and 2n + 1 lead to n, and the runs come last
  std::size_t present_ = 0;
  std::size_t below_ = 0;
};

}  // namespace headrace::detail
