#pragma once

#include <span>
#include <vector>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// A rate that changes in steps.
class Trace {
 public:
  struct Step {
    Nanos start;
    Nanos end;
    double rate;        ///< tuples a second
    double due_before;  ///< in all earlier steps

    [[nodiscard]] double due_by(Nanos time) const noexcept {
      return due_before + rate * to_seconds(time - start);
    }
  };

  /// `ends` rise to 1, as shares of `duration`. Throws `std::invalid_argument` if they do not, or
  /// for a rate that is negative or absurdly high.
  Trace(std::span<const double> ends, std::span<const double> rates, Nanos duration);

  [[nodiscard]] std::span<const Step> steps() const noexcept { return steps_; }

  /// How many tuples are due by `time`, from 0 up to the duration.
  [[nodiscard]] double due_by(Nanos time) const noexcept;

 private:
  std::vector<Step> steps_;
};

}  // namespace headrace::detail
