#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "headrace/meter/usage.hpp"

namespace headrace::detail::jvm {

/// What a running JVM has used so far.
class ProcessUsage {
 public:
  /// It takes a few milliseconds to read every thread.
  explicit ProcessUsage(pid_t process);

  /// Leaves out the context switches of threads that ended in between.
  [[nodiscard]] Usage since(const ProcessUsage& earlier) const;

  /// The CPU time of the JIT compilers, in the kernel's ticks of usually 10 ms.
  [[nodiscard]] Nanos compiling_since(const ProcessUsage& earlier) const;

 private:
  Nanos cpu_ = 0;
  Usage in_ticks_;
  Nanos compiling_ = 0;
  std::map<std::string, Usage> threads_;
};

/// A field of the process's status that is a size, such as `VmRSS:`.
std::optional<std::int64_t> memory_bytes(pid_t process, const std::string& field);

void reset_peak_memory(pid_t process);

}  // namespace headrace::detail::jvm
