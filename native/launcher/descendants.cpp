#include "descendants.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace headrace::launcher {
namespace {

// Returns 0 if the process has gone.
pid_t parent_of(pid_t process) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/stat", process);
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  std::array<char, 256> line{};
  const ssize_t length = read(file, line.data(), line.size() - 1);
  close(file);
  if (length <= 0) return 0;

  // The line is "pid (name) state parent ...", and a name may itself hold a bracket.
  const char* name_end = std::strrchr(line.data(), ')');
  if (name_end == nullptr) return 0;
  return static_cast<pid_t>(std::strtol(name_end + std::strlen(") S "), nullptr, 10));
}

// Only we can reap our children, so none of these ids can be reused before the signal is sent.
int kill_children() {
  DIR* processes = opendir("/proc");
  if (processes == nullptr) return 0;
  const pid_t self = getpid();
  int killed = 0;
  while (const dirent* entry = readdir(processes)) {
    const auto process = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (process > 0 && parent_of(process) == self && kill(process, SIGKILL) == 0) ++killed;
  }
  closedir(processes);
  return killed;
}

// Reaps the children that have ended, and tells whether any is left.
bool has_living_children() {
  pid_t reaped = 0;
  do {
    reaped = waitpid(-1, nullptr, WNOHANG);
  } while (reaped > 0);
  return reaped == 0;
}

}  // namespace

void kill_descendants() {
  // Each death hands us that child's orphans, whatever session they have moved to.
  while (has_living_children() && kill_children() > 0) waitpid(-1, nullptr, 0);
}

}  // namespace headrace::launcher
