// A kernel that spends 1 ms in each call of either stage: computing, or with `sleeps` asleep.
// Sleeping workers need no core, so any number of them really run at once.
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <headrace/kernel.hpp>
#include <numeric>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

constexpr std::chrono::milliseconds kCallTime(1);

nanoseconds cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

void compute_for(nanoseconds time) {
  volatile std::uint64_t state = 1;
  for (const nanoseconds end = cpu_time() + time; cpu_time() < end;) {
    for (int step = 0; step < 256; ++step) state = (state * 6364136223846793005ULL) + 1;
  }
}

/// A sleep ends late, which the next one makes up for.
void sleep_in_the_mean_for(nanoseconds time) {
  thread_local nanoseconds owed{0};
  owed += time;
  const Clock::time_point start = Clock::now();
  std::this_thread::sleep_for(owed);
  owed -= Clock::now() - start;
}

}  // namespace

headrace::Kernel make_kernel(const headrace::Params& params) {
  const auto spend =
      params.get<std::size_t>("sleeps", 0) != 0 ? sleep_in_the_mean_for : compute_for;
  const auto sum = [spend](std::span<const double> values) {
    if (gettid() != getpid()) spend(kCallTime);  // The main thread only checks results, untimed.
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  return headrace::two_stage(sum, sum);
}
