#pragma once

#include <cstdint>

namespace headrace::detail {

using Nanos = std::int64_t;

inline constexpr Nanos kMicrosecond = 1'000;
inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;

/// The monotonic clock, which all cores share. Never 0.
Nanos now() noexcept;

Nanos thread_cpu_time() noexcept;

void sleep_for(Nanos time) noexcept;

/// Asks the kernel to end this thread's sleeps on time instead of up to 50 µs late.
void minimise_timer_slack() noexcept;

inline double to_seconds(Nanos time) noexcept { return static_cast<double>(time) / kSecond; }

}  // namespace headrace::detail
