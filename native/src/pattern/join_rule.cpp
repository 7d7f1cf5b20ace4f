#include "headrace/pattern/join_rule.hpp"

#include <algorithm>
#include <cstdlib>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

constexpr Position kWidestBound = Position{1} << 59;

Windows buckets_of(const JoinSpec& spec) {
  const bool is_interval = spec.kind == JoinSpec::Kind::interval;
  const Position width = is_interval ? spec.upper - spec.lower + 1 : spec.window.length;
  return spec.window.windows().reshaped(width, width);
}

}  // namespace

void JoinSpec::check() const {
  require_between("the interval's lower bound", lower, -kWidestBound, kWidestBound);
  require_between("the interval's upper bound", upper, lower, kWidestBound);
  window.check();
}

JoinRule::JoinRule(const JoinSpec& spec)
    : spec_(spec), windows_(spec.window.windows()), buckets_(buckets_of(spec)) {}

Position JoinRule::headroom() const noexcept {
  const Position bound = std::max(std::abs(spec_.lower), std::abs(spec_.upper));
  return bound + 2 * buckets_.length() + 2 * windows_.slide();
}

}  // namespace headrace::detail
