#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "headrace/window/values.hpp"
#include "trial/lap.hpp"

namespace headrace::detail {

/// A source's share of any count or rate is that of its rows among all the sources'.
struct SourceShare {
  SourceShare(std::span<const Lap> sources, std::size_t index) : rows(sources[index].rows()) {
    for (const Lap& lap : sources.first(index)) rows_before += lap.rows();
    for (const Lap& lap : sources) all_rows += lap.rows();
  }

  /// Rounding the running total, not each part, makes the shares add up.
  [[nodiscard]] std::uint64_t of_count(std::uint64_t count) const noexcept {
    const auto up_to = [&](std::uint64_t row) { return WideInteger{count} * row / all_rows; };
    return static_cast<std::uint64_t>(up_to(rows_before + rows) - up_to(rows_before));
  }

  [[nodiscard]] double of_rate(double rate) const noexcept {
    return rate * static_cast<double>(rows) / static_cast<double>(all_rows);
  }

  std::uint64_t rows;
  std::uint64_t rows_before = 0;
  std::uint64_t all_rows = 0;
};

}  // namespace headrace::detail
