#pragma once

// Nonlinear least squares by the method of Levenberg and Marquardt.

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace headrace::detail {

struct LeastSquaresProblem {
  using Function = std::function<void(std::span<const double> parameters, std::span<double> out)>;

  std::size_t points = 0;

  /// Writes a residual for each point.
  Function residuals;

  /// Writes the derivatives of all residuals by the first parameter, then by the second, and so on.
  /// If empty, central differences stand in for it.
  Function jacobian = nullptr;
};

/// The solver stops at the first of these that is met.
struct StopRules {
  /// Steps that are tried and refused count too, so this bounds the cost.
  int most_steps = 2000;

  /// The residuals' cosine with the derivatives by each parameter is at most this.
  double cosine = 1e-10;

  /// The sum of squares is at most this.
  double sum_of_squares = 0;

  /// A step moves no parameter by as much as this share of its value.
  double relative_step = 1e-13;
};

struct LeastSquaresFit {
  std::vector<double> parameters;
  double sum_of_squares = 0;
  int steps = 0;
  bool converged = false;
};

/// Descends from `start` to a local minimum, and never returns a fit worse than `start`. Steps to
/// where a residual is not finite are refused; a start there is returned as not converged.
LeastSquaresFit fit_least_squares(const LeastSquaresProblem& problem, std::vector<double> start,
                                  const StopRules& stop = {});

}  // namespace headrace::detail
