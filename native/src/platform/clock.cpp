#include "headrace/platform/clock.hpp"

#include <sys/prctl.h>

#include <cerrno>
#include <ctime>

namespace headrace::detail {
namespace {

Nanos read_clock(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

}  // namespace

Nanos now() noexcept { return read_clock(CLOCK_MONOTONIC); }

Nanos thread_cpu_time() noexcept { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

void sleep_for(Nanos time) noexcept {
  timespec left{.tv_sec = time / kSecond, .tv_nsec = time % kSecond};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
}

void minimise_timer_slack() noexcept { prctl(PR_SET_TIMERSLACK, 1UL); }

}  // namespace headrace::detail
