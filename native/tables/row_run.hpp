#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "headrace/platform/cpu.hpp"
#include "headrace/window/vector_folds.hpp"
#include "table.hpp"

namespace headrace::detail {

/// Calls `visit` with each number below `count`, and meanwhile fetches the 8-byte cells that lie
/// well ahead of that many `cells`. The CPU would not, as it is busy with other loops most of the
/// time, and a burst of prefetches would stall it.
template <std::size_t kCellsAhead, class Visit>
[[gnu::always_inline]] inline void loop_and_prefetch(std::size_t count, const void* cells,
                                                     Visit visit) {
  constexpr std::size_t kCellsInLine = kCacheLine / sizeof(double);
  constexpr std::size_t kBytesAhead = kCellsAhead * sizeof(double);
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(cells) + kBytesAhead;
  std::size_t place = 0;
  for (; place + kCellsInLine <= count; place += kCellsInLine) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the column
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + place * sizeof(double)));
#pragma GCC unroll 8
    for (std::size_t next = 0; next < kCellsInLine; ++next) visit(place + next);
  }
  for (; place < count; ++place) visit(place);
}

/// Some rows of the table. It gives a column's values as an array, and keeps the last two.
class RowRun {
 public:
  static constexpr std::size_t kLongest = 256;

  /// `rows` are at least one. If they are known to `rise`, their ends tell whether any is left out.
  RowRun(std::span<const RowNumber> rows, bool rise)
      : rows_(rows), is_unbroken_(rise && rows.back() - rows.front() == rows.size() - 1) {}

  [[nodiscard]] std::span<const RowNumber> rows() const noexcept { return rows_; }

  std::span<const double> reals(const ValueColumn& column) noexcept {
    Read& read = read_of(column);
    if (read.reals == nullptr) read.reals = as_reals(column, read.gathered.data());
    return {read.reals, rows_.size()};
  }

  /// Calls `visit` with the place in the run, and the number, of each row that has a value. No
  /// branch depends on which rows those are.
  template <class Visit>
  [[gnu::flatten]] void for_each_present(const ValueColumn& column, Visit visit) {
    Read& read = read_of(column);
    if (read.present_count == kUnknown) find_present(column, read);
    const std::size_t count = read.present_count;
    const RowNumber* const rows = rows_.data();
    if (count != rows_.size()) {
      for (const std::size_t place : std::span(read.present).first(count))
        visit(place, rows[place]);
    } else if (const RowNumber first = rows[0]; is_unbroken_) {
      loop_and_prefetch<kLongest + kLongest / 2>(
          count, column.bytes() + first * sizeof(double),
          [&](std::size_t place) { visit(place, first + place); });
    } else {
      for (std::size_t place = 0; place < count; ++place) visit(place, rows[place]);
    }
  }

 private:
  static constexpr std::size_t kUnknown = ~std::size_t{0};

  struct Read {
    const ValueColumn* column = nullptr;
    const double* reals = nullptr;
    std::size_t present_count = kUnknown;
    std::array<double, kLongest> gathered;
    std::array<std::uint16_t, kLongest> present;  // filled only if some are missing
  };

  Read& read_of(const ValueColumn& column) noexcept {
    if (reads_[latest_].column != &column) latest_ ^= 1;
    Read& read = reads_[latest_];
    if (read.column != &column) {
      read.column = &column;
      read.reals = nullptr;
      read.present_count = kUnknown;
    }
    return read;
  }

  const double* as_reals(const ValueColumn& column, double* room) const noexcept {
    if (column.kind() == ValueKind::real) {
      if (is_unbroken_) return &column.reals[rows_.front()];
      gather(room, [reals = column.reals](RowNumber row) { return reals[row]; });
    } else if (column.present.empty()) {
      gather(room,
             [all = column.integers](RowNumber row) { return static_cast<double>(all[row]); });
    } else {
      gather(room, [column](RowNumber row) {
        // Adding NaN takes no branch.
        static constexpr std::array kAdded{kMissing<double>, 0.0};
        return static_cast<double>(column.integers[row]) + kAdded[column.present[row] ? 1 : 0];
      });
    }
    return room;
  }

  template <class ValueAt>
  void gather(double* to, ValueAt value_at) const noexcept {
#pragma GCC unroll 4
    for (const RowNumber row : rows_) *to++ = value_at(row);
  }

  [[gnu::noinline]] void find_present(const ValueColumn& column, Read& read) noexcept {
    const auto note = [&](auto has_value) {
      std::size_t count = 0;
      for (std::size_t place = 0; place < rows_.size(); ++place) {
        read.present[count] = static_cast<std::uint16_t>(place);
        count += static_cast<std::size_t>(has_value(place));
      }
      read.present_count = count;
    };
    read.present_count = rows_.size();
    if (column.kind() == ValueKind::integer) {
      if (!column.present.empty()) note([&](std::size_t at) { return column.present[rows_[at]]; });
    } else if (const auto values = reals(column);
               vector_folds().count(values) != static_cast<double>(values.size())) {
      note([values](std::size_t at) { return is_present(values[at]); });
    }
  }

  std::span<const RowNumber> rows_;
  const bool is_unbroken_;
  std::array<Read, 2> reads_;
  std::size_t latest_ = 0;
};

}  // namespace headrace::detail
