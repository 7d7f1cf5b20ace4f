#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "headrace/platform/clock.hpp"
#include "request.hpp"

namespace headrace::launcher {

/// What the child notes at its last moment before exec, so that our own work is not measured.
struct Start {
  detail::Nanos time = 0;  ///< 0 if it never got that far
  rusage usage{};
  int error = 0;  ///< errno, if the program could not be started
};

/// The program's process, which waits between fork and exec until it is released.
class Child {
 public:
  /// Throws `std::system_error`. There must be no other thread yet.
  explicit Child(const Request& request);

  void release() const;

  [[nodiscard]] pid_t id() const noexcept { return id_; }

  /// Only to be read once the process has ended.
  [[nodiscard]] const Start& start() const noexcept { return *start_; }

 private:
  Start* start_;  // Shared with the child until its exec.
  int gate_ = -1;
  pid_t id_ = 0;
};

}  // namespace headrace::launcher
