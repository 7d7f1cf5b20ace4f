#include "algotrader/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "algotrader/cholesky.hpp"

namespace headrace::detail {
namespace {

// The cube root of a double's precision, which balances rounding against truncation.
constexpr double kRelativeDifference = 6e-6;
constexpr double kFirstDamping = 1e-3;
constexpr double kLeastDamping = 1e-20;

double dot(std::span<const double> left, std::span<const double> right) {
  return std::transform_reduce(left.begin(), left.end(), right.begin(), 0.0);
}

std::vector<double> residuals_at(const LeastSquaresProblem& problem,
                                 std::span<const double> parameters) {
  std::vector<double> residuals(problem.points);
  problem.residuals(parameters, residuals);
  return residuals;
}

std::vector<double> jacobian_at(const LeastSquaresProblem& problem,
                                const std::vector<double>& parameters) {
  std::vector<double> jacobian(problem.points * parameters.size());
  if (problem.jacobian) {
    problem.jacobian(parameters, jacobian);
    return jacobian;
  }
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const double value = parameters[index];
    const double difference = kRelativeDifference * (value == 0 ? 1 : std::abs(value));
    std::vector<double> moved = parameters;
    moved[index] = value + difference;
    const std::vector<double> above = residuals_at(problem, moved);
    moved[index] = value - difference;
    const std::vector<double> below = residuals_at(problem, moved);
    for (std::size_t point = 0; point < problem.points; ++point) {
      jacobian[index * problem.points + point] = (above[point] - below[point]) / (2 * difference);
    }
  }
  return jacobian;
}

/// The problem made linear around some parameters.
class NormalEquations {
 public:
  explicit NormalEquations(std::size_t parameters)
      : size_(parameters), curvature_(size_ * size_), descent_(size_), scales_(size_) {}

  void set(std::span<const double> jacobian, std::span<const double> residuals) {
    const auto derivatives = [&](std::size_t index) {
      return jacobian.subspan(index * residuals.size(), residuals.size());
    };
    for (std::size_t row = 0; row < size_; ++row) {
      for (std::size_t column = 0; column <= row; ++column) {
        curvature_[row * size_ + column] = dot(derivatives(row), derivatives(column));
      }
      descent_[row] = -dot(derivatives(row), residuals);
      scales_[row] = std::max(scales_[row], curvature_[row * size_ + row]);
    }
  }

  [[nodiscard]] bool is_stationary(double sum_of_squares, double cosine) const {
    for (std::size_t row = 0; row < size_; ++row) {
      const double most = cosine * std::sqrt(curvature_[row * size_ + row] * sum_of_squares);
      if (!std::isfinite(descent_[row]) || std::abs(descent_[row]) > most) return false;
    }
    return true;
  }

  [[nodiscard]] std::optional<std::vector<double>> step(double damping) const {
    std::vector<double> damped = curvature_;
    for (std::size_t row = 0; row < size_; ++row) {
      // A parameter that has had no effect so far stays put, whatever is added here.
      damped[row * size_ + row] += scales_[row] > 0 ? damping * scales_[row] : 1;
    }
    return solve_by_cholesky(std::move(damped), descent_);
  }

  /// By how much `step` would lower the sum of squares if the problem were linear.
  [[nodiscard]] double promised_gain(std::span<const double> step, double damping) const {
    double gain = 0;
    for (std::size_t row = 0; row < size_; ++row) {
      gain += step[row] * (descent_[row] + damping * scales_[row] * step[row]);
    }
    return gain;
  }

 private:
  std::size_t size_;
  std::vector<double> curvature_;
  std::vector<double> descent_;

  /// Each parameter's highest curvature so far. Damping by it makes steps independent of units.
  std::vector<double> scales_;
};

/// Falls smoothly after steps that keep their promise, and rises ever faster after refused ones.
class Damping {
 public:
  [[nodiscard]] double value() const noexcept { return value_; }

  void after_success(double share_of_promise) {
    const double merit = 2 * share_of_promise - 1;
    value_ = std::max(value_ * std::max(1.0 / 3, 1 - merit * merit * merit), kLeastDamping);
    growth_ = 2;
  }

  void after_refusal() {
    value_ *= growth_;
    growth_ *= 2;
  }

 private:
  double value_ = kFirstDamping;
  double growth_ = 2;
};

}  // namespace

LeastSquaresFit fit_least_squares(const LeastSquaresProblem& problem, std::vector<double> start,
                                  const StopRules& stop) {
  std::vector<double> residuals = residuals_at(problem, start);
  LeastSquaresFit fit{.parameters = std::move(start), .sum_of_squares = dot(residuals, residuals)};
  if (!std::isfinite(fit.sum_of_squares)) return fit;

  NormalEquations equations(fit.parameters.size());
  const auto linearise_and_judge = [&] {
    if (fit.sum_of_squares <= stop.sum_of_squares) return true;
    equations.set(jacobian_at(problem, fit.parameters), residuals);
    return equations.is_stationary(fit.sum_of_squares, stop.cosine);
  };
  const auto is_negligible = [&](double change, double value) {
    return std::abs(change) < stop.relative_step * (std::abs(value) + stop.relative_step);
  };

  fit.converged = linearise_and_judge();
  for (Damping damping; !fit.converged && fit.steps < stop.most_steps; ++fit.steps) {
    const auto step = equations.step(damping.value());
    if (!step) {
      damping.after_refusal();
      continue;
    }
    std::vector<double> moved = fit.parameters;
    std::ranges::transform(moved, *step, moved.begin(), std::plus{});
    std::vector<double> moved_residuals = residuals_at(problem, moved);
    const double sum = dot(moved_residuals, moved_residuals);
    if (sum < fit.sum_of_squares) {
      damping.after_success((fit.sum_of_squares - sum) /
                            equations.promised_gain(*step, damping.value()));
      fit.parameters = std::move(moved);
      fit.sum_of_squares = sum;
      residuals = std::move(moved_residuals);
      fit.converged = linearise_and_judge();
    } else {
      damping.after_refusal();
    }
    fit.converged = fit.converged || std::ranges::equal(*step, fit.parameters, is_negligible);
  }
  return fit;
}

}  // namespace headrace::detail
