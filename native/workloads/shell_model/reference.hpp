#pragma once

#include <cstdint>
#include <vector>

#include "shell_model/problem.hpp"

namespace headrace::detail::shell {

/// The matrix by its definition: in doubles, with no table, pool or allocator of the trial.
class Reference {
 public:
  explicit Reference(const Problem& problem);

  [[nodiscard]] double value_of(std::uint64_t block) const;

  /// Whether `value` is the block's, but for the rounding of floats.
  [[nodiscard]] bool accepts(std::uint64_t block, double value) const;

 private:
  [[nodiscard]] double term_of(const State& bra, const State& ket, const Tensor& tensor) const;

  const Problem& problem_;
  std::vector<double> coefficients_;
};

}  // namespace headrace::detail::shell
