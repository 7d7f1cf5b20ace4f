#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headrace::launcher {

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  bool has_ended = false;
  bool is_running = false;
  bool is_stopped = false;
  bool has_not_executed = false;  ///< since it was forked
  std::int64_t cpu_ticks = 0;
  std::int64_t reaped_ticks = 0;  ///< of the children that it has waited for
  std::int64_t threads = 0;
  std::int64_t virtual_bytes = 0;
  std::int64_t resident_bytes = 0;
};

/// A file under /proc/`process`; empty if the process has gone.
std::string read_about(pid_t process, const std::string& file);

std::vector<pid_t> threads_of(pid_t process, bool has_one_thread);

std::optional<Process> look_at(pid_t id);

/// Every descendant of this or another launcher, each after its parent.
std::vector<Process> descendants_of(pid_t launcher);

/// Reaps the children that have ended, and tells whether any is left.
bool has_living_children();

/// Kills and reaps every descendant of this process, which must be a subreaper.
void kill_descendants();

}  // namespace headrace::launcher
