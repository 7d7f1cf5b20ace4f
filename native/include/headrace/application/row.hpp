#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "headrace/part.hpp"

namespace headrace {
namespace detail {

/// The columns of `input.path`. One that was not asked for is empty.
struct FileRows {
  std::size_t count = 0;
  std::span<const std::uint32_t> keys;
  std::span<const double> values;  ///< row by row
  std::span<const Nanos> times;
  std::vector<std::vector<std::string_view>> texts;
};

}  // namespace detail

/// A row of `input.path`. Asking for a column that the part did not declare throws.
class Row {
 public:
  Row(const detail::FileRows& file, std::size_t row) : file_(file), row_(row) {}

  /// The distinct values of `input.key` are numbered from 0. Without it, all rows have key 0.
  [[nodiscard]] std::uint32_t key() const { return file_.keys.empty() ? 0 : file_.keys[row_]; }

  /// One of `input.values`.
  [[nodiscard]] double value(std::size_t column) const {
    const std::size_t width = file_.values.size() / file_.count;
    require(column < width);
    return file_.values[(row_ * width) + column];
  }

  /// One of `input.texts`, or for column 0 a line without its end. It lasts as long as the trial.
  [[nodiscard]] std::string_view text(std::size_t column) const {
    require(column < file_.texts.size());
    return file_.texts[column][row_];
  }

  /// `input.time`, in nanoseconds since 1970.
  [[nodiscard]] Nanos time() const {
    require(!file_.times.empty());
    return file_.times[row_];
  }

 private:
  static void require(bool is_declared) {
    if (is_declared) return;
    throw std::invalid_argument(
        "a row is asked for a column that part.reads_table does not declare");
  }

  const detail::FileRows& file_;
  std::size_t row_;
};

}  // namespace headrace
