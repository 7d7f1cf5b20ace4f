#pragma once

#include <map>
#include <vector>

#include "descendants.hpp"
#include "headrace/meter/disturbance.hpp"

namespace headrace::launcher {

/// Follows how long a program's threads waited for a CPU, and how long it was stopped.
class Delays {
 public:
  /// Forgets what has happened so far, to processes that ran before the program.
  void begin_with(const std::vector<Process>& tree);

  void sample(const std::vector<Process>& tree);
  void add_stop(detail::Nanos length) noexcept { stopped_ += length; }

  [[nodiscard]] detail::CpuAccount account(detail::Nanos wall, double cpu_s,
                                           const detail::CpuTicks& ticks) const;

 private:
  std::map<pid_t, detail::Nanos> queued_by_thread_;
  detail::Nanos queued_ = 0;
  detail::Nanos stopped_ = 0;
  detail::Nanos last_sample_ = detail::now();
};

}  // namespace headrace::launcher
