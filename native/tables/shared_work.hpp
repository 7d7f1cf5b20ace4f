#pragma once

#include <cstddef>
#include <functional>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// Is called several times a second, and stops the work by throwing.
using Poll = std::function<void()>;

inline constexpr Nanos kPollInterval = 50 * kMillisecond;

/// Calls `work` once with each number below `count`, on at most `threads` threads, of which this is
/// one. Long work should call its `Poll` often. `poll` itself is called only on this thread.
void share_work(std::size_t count, std::size_t threads,
                const std::function<void(std::size_t, const Poll&)>& work, const Poll& poll);

}  // namespace headrace::detail
