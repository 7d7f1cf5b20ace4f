#include "shell_model/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace headrace::detail::shell {
namespace {

/// All that is added is positive, so the errors of some twenty roundings to float do not grow.
constexpr double kTolerance = 2e-6;

/// Its 18 labels are the digits of `number` in base 4.
double coefficient_numbered(std::uint64_t number) {
  double sum = 0;
  for (int place = 1; place <= 18; ++place, number /= 4) {
    sum += std::sqrt(static_cast<double>(number % 4 + 1) / place);
  }
  return sum / 18;
}

}  // namespace

Reference::Reference(const Problem& problem) : problem_(problem) {
  coefficients_.reserve(problem.size.coefficients);
  while (coefficients_.size() < problem.size.coefficients) {
    coefficients_.push_back(coefficient_numbered(coefficients_.size()));
  }
}

double Reference::value_of(std::uint64_t block) const {
  const Bra& bra = problem_.bras.at(block / problem_.kets.size());
  const Ket& ket = problem_.kets.at(block % problem_.kets.size());
  double value = 0;
  for (std::size_t index = 0; index < ket.tensor_count; ++index) {
    const Tensor& tensor = problem_.tensors.at(bra.first_tensor + index);
    value += tensor.strength * term_of(bra, ket, tensor);
  }
  return value;
}

bool Reference::accepts(std::uint64_t block, double value) const {
  const double expected = value_of(block);
  return std::abs(value - expected) <= kTolerance * expected;
}

double Reference::term_of(const State& bra, const State& ket, const Tensor& tensor) const {
  double rme[kMostParts][kMostElements] = {};
  double term = 0;
  std::uint32_t history = 0;
  for (std::size_t step = 0; step < tensor.part_count; ++step) {
    const Part part = tensor.parts[step];
    const std::size_t shell = part.shell % std::max(bra.shell_count, ket.shell_count);
    const Shell left = bra.shells[shell];
    const Shell right = ket.shells[shell];
    const unsigned lowest_irrep = std::abs(left.label - right.label) + part.label;
    const unsigned irreps = 1 + (left.label + right.label) % 2;
    const unsigned particles = left.occupation + right.occupation;
    history = (history + 4096 * left.label + 32 * lowest_irrep + particles) * 2654435761U;

    for (unsigned element = 0; element < part.elements; ++element) {
      const unsigned weight = element % (5 + particles % 4);
      const std::uint64_t draw = std::uint32_t{history + weight % part.paths * 1640531527U};
      std::uint64_t number = draw * coefficients_.size() >> 32;
      if (draw % 65536 < problem_.size.hot_share) number %= Size::kHotCoefficients;
      const double coefficient = coefficients_[number];
      const double before =
          step == 0 ? 0 : rme[step - 1][element % tensor.parts[step - 1].elements];
      const unsigned irrep = lowest_irrep + 2 * (weight % irreps);
      rme[step][element] = coefficient * 64 / (64 + irrep + weight) * (1 + before);
      term += rme[step][element];
    }
  }
  if (!tensor.contracts) return term;
  const std::size_t last = tensor.part_count - 1;
  for (unsigned row = 0; row < tensor.parts[0].elements; ++row) {
    for (unsigned column = 0; column < tensor.parts[last].elements; ++column) {
      term += rme[0][row] * rme[last][column] / (1 + row + column);
    }
  }
  return term;
}

}  // namespace headrace::detail::shell
