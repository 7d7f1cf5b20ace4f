#include "headrace/pattern/query.hpp"

#include <limits>
#include <stdexcept>

#include "headrace/platform/arguments.hpp"
#include "headrace/platform/limits.hpp"

namespace headrace::detail {
namespace {

// Both leave room in an int64 for the finer and coarser axes of replicated patterns.
constexpr Position kLongestCount = Position{1} << 40;
constexpr Position kLongestTime = Position{1} << 60;

}  // namespace

void WindowSpec::check() const {
  const Position longest = axis == Axis::rows ? kLongestCount : kLongestTime;
  require_between(sessions ? "the sessions' gap" : "the window's length", length, 1, longest);
  require_between("the window's slide", slide, 1, longest);
  require_between("the lateness", lateness, 0, std::numeric_limits<Position>::max());
  if (const Position overlap = windows().overlap(); !sessions && overlap > kMostOverlap) {
    throw std::invalid_argument("each row would be in " + std::to_string(overlap) +
                                " windows, but the limit is " + std::to_string(kMostOverlap) +
                                "; use a longer slide");
  }
}

Windows WindowSpec::windows() const {
  if (sessions) return {axis, length, 1};  // one may end at any instant
  if (from_origin) return Windows(axis, length, slide, origin).from_origin();
  return {axis, length, slide, axis == Axis::time ? Divisor(slide).remainder(origin) : 0};
}

}  // namespace headrace::detail
