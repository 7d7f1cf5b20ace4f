#include "headrace/platform/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

#include "headrace/platform/work_clock.hpp"

namespace headrace::detail {

void futex_wait(const FutexWord& word, std::uint32_t expected) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, nullptr, nullptr, 0);
}

void futex_wait_until(const FutexWord& word, std::uint32_t expected, Nanos deadline) noexcept {
  // Only the bitset form takes an absolute time, so lateness does not add up over many sleeps.
  const timespec time{.tv_sec = deadline / kSecond, .tv_nsec = deadline % kSecond};
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, &time, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

void futex_wake_all(const FutexWord& word) noexcept {
  const WorkClock::Pause pause(WorkClock::of_this_thread());
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace headrace::detail
