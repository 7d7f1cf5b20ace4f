#pragma once

// The aggregates of consecutive full count windows, on one thread.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "shared_work.hpp"

namespace headrace::detail {

/// Rows as panes of one slide each. Reading them calls `poll` every so many rows.
class Panes {
 public:
  Panes(std::span<const double> rows, std::size_t length, std::size_t slide, const Poll& poll)
      : rows_(rows), slide_(slide), in_window_(length / slide), poll_(poll) {}

  [[nodiscard]] std::span<const double> rows() const noexcept { return rows_; }
  [[nodiscard]] std::size_t slide() const noexcept { return slide_; }
  [[nodiscard]] std::size_t in_window() const noexcept { return in_window_; }

  /// Calls `visit` with each of the next `count` panes, and its number among those.
  template <class Visit>
  void read(std::size_t count, Visit visit) {
    for (std::size_t pane = 0; pane < count;) {
      const std::size_t end = std::min(count, pane + per_poll_);
      unpolled_ += end - pane;
      if (unpolled_ >= per_poll_) {
        unpolled_ = 0;
        poll_();
      }
      const std::size_t slide = slide_;
      const double* next = next_;
      for (; pane < end; ++pane, next += slide) visit(std::span(next, slide), pane);
      next_ = next;
    }
  }

 private:
  static constexpr std::size_t kRowsPerPoll = std::size_t{1} << 16;

  std::span<const double> rows_;
  const double* next_ = rows_.data();
  std::size_t slide_;
  std::size_t in_window_;
  std::size_t per_poll_ = kRowsPerPoll / slide_ + 1;
  const Poll& poll_;
  std::size_t unpolled_ = 0;
};

/// `panes` are exactly those of the windows, of which there is at least one. A result is a count,
/// or the bits of a double.
using ColumnFold = void (*)(Panes panes, std::span<std::int64_t> results);

ColumnFold column_fold_named(std::string_view aggregate);

}  // namespace headrace::detail
