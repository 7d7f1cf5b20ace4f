#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace headrace::detail {

/// Solves `matrix * x = right` for a symmetric matrix, stored by rows, of which only the lower
/// triangle is read. Nothing if the matrix is not positive definite.
inline std::optional<std::vector<double>> solve_by_cholesky(std::vector<double> matrix,
                                                            std::vector<double> right) {
  const std::size_t size = right.size();
  const auto at = [&](std::size_t row, std::size_t column) -> double& {
    return matrix[row * size + column];
  };
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < row; ++column) {
      for (std::size_t k = 0; k < column; ++k) at(row, column) -= at(row, k) * at(column, k);
      at(row, column) /= at(column, column);
      at(row, row) -= at(row, column) * at(row, column);
      right[row] -= at(row, column) * right[column];
    }
    if (std::isnan(at(row, row)) || at(row, row) <= 0) return std::nullopt;
    at(row, row) = std::sqrt(at(row, row));
    right[row] /= at(row, row);
  }
  for (std::size_t row = size; row-- > 0;) {
    for (std::size_t k = row + 1; k < size; ++k) right[row] -= at(k, row) * right[k];
    right[row] /= at(row, row);
  }
  return right;
}

}  // namespace headrace::detail
