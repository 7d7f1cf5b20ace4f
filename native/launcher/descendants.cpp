#include "descendants.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>

namespace headrace::launcher {
namespace {

// Fields of /proc/PID/stat, numbered as in proc(5).
constexpr std::size_t kParent = 4;
constexpr std::size_t kFlags = 9;
constexpr std::size_t kUserTicks = 14;
constexpr std::size_t kSystemTicks = 15;
constexpr std::size_t kReapedUserTicks = 16;
constexpr std::size_t kReapedSystemTicks = 17;
constexpr std::size_t kThreads = 20;
constexpr std::size_t kVirtualBytes = 23;
constexpr std::size_t kResidentPages = 24;

constexpr std::int64_t kExiting = 0x4;
constexpr std::int64_t kForkedWithoutExec = 0x40;

std::string folder_of(pid_t process) { return "/proc/" + std::to_string(process) + '/'; }

std::vector<pid_t> ids_in(const std::string& folder) {
  std::vector<pid_t> ids;
  DIR* entries = opendir(folder.c_str());
  if (entries == nullptr) return ids;
  while (const dirent* entry = readdir(entries)) {
    const auto id = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (id > 0) ids.push_back(id);
  }
  closedir(entries);
  return ids;
}

using Family = std::map<pid_t, std::vector<pid_t>>;

/// Slow, since it looks at every process of the machine, but it works on any kernel.
Family children_by_parent() {
  Family family;
  for (const pid_t id : ids_in("/proc")) {
    if (const auto process = look_at(id)) family[process->parent].push_back(id);
  }
  return family;
}

std::vector<pid_t> listed_children(pid_t parent, bool has_one_thread) {
  std::vector<pid_t> children;
  for (const pid_t thread : threads_of(parent, has_one_thread)) {
    std::string list = read_about(parent, "task/" + std::to_string(thread) + "/children");
    char* next = list.data();
    while (const auto id = static_cast<pid_t>(std::strtol(next, &next, 10))) children.push_back(id);
  }
  return children;
}

// Only we can reap our children, so none of these ids can be reused before the signal is sent.
int kill_children() {
  Family family = children_by_parent();
  int killed = 0;
  for (const pid_t child : family[getpid()]) killed += kill(child, SIGKILL) == 0 ? 1 : 0;
  return killed;
}

}  // namespace

std::string read_about(pid_t process, const std::string& file) {
  std::string text;
  const int descriptor = open((folder_of(process) + file).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return text;
  std::array<char, 4096> chunk{};
  for (ssize_t length = 0; (length = read(descriptor, chunk.data(), chunk.size())) > 0;) {
    text.append(chunk.data(), static_cast<std::size_t>(length));
  }
  close(descriptor);
  return text;
}

std::vector<pid_t> threads_of(pid_t process, bool has_one_thread) {
  return has_one_thread ? std::vector{process} : ids_in(folder_of(process) + "task");
}

std::optional<Process> look_at(pid_t id) {
  // The line is "pid (name) state parent ...", and a name may itself hold a bracket.
  std::string line = read_about(id, "stat");
  const std::size_t name_end = line.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  const char state = line[name_end + sizeof(") ") - 1];
  std::array<std::int64_t, kResidentPages + 1> fields{};
  char* next = &line[name_end + sizeof(") S") - 1];
  for (std::size_t field = kParent; field < fields.size(); ++field) {
    fields[field] = std::strtoll(next, &next, 10);
  }
  return Process{.id = id,
                 .parent = static_cast<pid_t>(fields[kParent]),
                 .has_ended = (fields[kFlags] & kExiting) != 0 && fields[kThreads] <= 1,
                 .is_running = state == 'R',
                 .is_stopped = state == 'T',
                 .has_not_executed = (fields[kFlags] & kForkedWithoutExec) != 0,
                 .cpu_ticks = fields[kUserTicks] + fields[kSystemTicks],
                 .reaped_ticks = fields[kReapedUserTicks] + fields[kReapedSystemTicks],
                 .threads = fields[kThreads],
                 .virtual_bytes = fields[kVirtualBytes],
                 .resident_bytes = fields[kResidentPages] * sysconf(_SC_PAGESIZE)};
}

std::vector<Process> descendants_of(pid_t launcher) {
  static const bool kernel_lists_children = access("/proc/thread-self/children", R_OK) == 0;
  Family family = kernel_lists_children ? Family{} : children_by_parent();
  std::vector<Process> found;
  std::set<pid_t> seen;  // One that is orphaned meanwhile can be listed twice.
  const auto add_children_of = [&](pid_t parent, bool has_one_thread) {
    for (const pid_t id :
         kernel_lists_children ? listed_children(parent, has_one_thread) : family[parent]) {
      if (!seen.insert(id).second) continue;
      if (const auto process = look_at(id)) found.push_back(*process);
    }
  };
  add_children_of(launcher, true);  // Its first thread forks, and orphans come to it too.
  for (std::size_t next = 0; next < found.size();) {
    const Process parent = found[next++];
    add_children_of(parent.id, parent.threads == 1);
  }
  return found;
}

bool has_living_children() {
  pid_t reaped = 0;
  do {
    reaped = waitpid(-1, nullptr, WNOHANG);
  } while (reaped > 0);
  return reaped == 0;
}

void kill_descendants() {
  // Each death hands us that child's orphans, whatever session they have moved to.
  while (has_living_children() && kill_children() > 0) waitpid(-1, nullptr, 0);
}

}  // namespace headrace::launcher
