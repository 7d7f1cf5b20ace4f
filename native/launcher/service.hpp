#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "descendants.hpp"
#include "headrace/platform/clock.hpp"
#include "json.hpp"
#include "sampler.hpp"

namespace headrace::launcher {

/// Measures a server that another launcher runs, for as long as our program uses it.
class Service {
 public:
  /// Starts measuring the descendants of `launcher`, which should have `preload`.
  Service(pid_t launcher, const std::string& preload);

  /// Returns the server's processes.
  std::vector<Process> sample();

  /// What it has used since the start. This may be called during a sample.
  [[nodiscard]] double cpu_s() const;

  [[nodiscard]] Json report(detail::Nanos start, detail::Nanos end);

 private:
  pid_t launcher_;
  Sampler sampler_;
  std::vector<pid_t> with_old_peak_;
  detail::Nanos cpu_at_start_ = 0;
};

}  // namespace headrace::launcher
