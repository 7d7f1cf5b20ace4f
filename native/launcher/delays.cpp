#include "delays.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

namespace headrace::launcher {

using detail::Nanos;

void Delays::begin_with(const std::vector<Process>& tree) {
  sample(tree);
  queued_ = stopped_ = 0;
}

void Delays::sample(const std::vector<Process>& tree) {
  const Nanos time = detail::now();
  const Nanos interval = time - std::exchange(last_sample_, time);
  if (std::ranges::any_of(tree, &Process::is_stopped) &&
      std::ranges::none_of(tree, &Process::is_running)) {
    stopped_ += interval;
  }
  std::map<pid_t, Nanos> latest;
  for (const Process& process : tree) {
    for (const pid_t thread : threads_of(process.id, process.threads == 1)) {
      latest[thread] = detail::time_queued("/proc/" + std::to_string(process.id) + "/task/" +
                                           std::to_string(thread));
      queued_ += std::max<Nanos>(latest[thread] - queued_by_thread_[thread], 0);
    }
  }
  queued_by_thread_ = std::move(latest);
}

detail::CpuAccount Delays::account(Nanos wall, double cpu_s, const detail::CpuTicks& ticks) const {
  const Nanos own = std::llround(cpu_s * detail::kSecond);
  return {.wall = wall,
          .own = own,
          .queued = queued_,
          .stopped = stopped_,
          .ticks = ticks,
          .needed = static_cast<double>(own + queued_) / static_cast<double>(wall)};
}

}  // namespace headrace::launcher
