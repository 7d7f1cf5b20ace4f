#include "trial/trace.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace headrace::detail {

Trace::Trace(std::span<const double> ends, std::span<const double> rates, Nanos duration) {
  const auto is_rate = [](double rate) { return rate >= 0 && rate <= 1e12; };
  if (ends.empty() || ends.size() != rates.size() || ends.front() < 0 || ends.back() != 1 ||
      !std::ranges::is_sorted(ends) || !std::ranges::all_of(rates, is_rate)) {
    throw std::invalid_argument("a trace needs rising times, each with a rate from 0 to 10^12");
  }
  Step step{};
  for (std::size_t index = 0; index < ends.size(); ++index) {
    step = {.start = step.end,
            .end = std::llround(ends[index] * static_cast<double>(duration)),
            .rate = rates[index],
            .due_before = step.due_by(step.end)};
    steps_.push_back(step);
  }
}

double Trace::due_by(Nanos time) const noexcept {
  return std::ranges::lower_bound(steps_, time, {}, &Step::end)->due_by(time);
}

}  // namespace headrace::detail
