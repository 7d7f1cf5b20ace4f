#include "child.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "headrace/platform/topology.hpp"

namespace headrace::launcher {
namespace {

constexpr int kCannotExecute = 127;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start a process");
}

/// So that the kernel, when memory runs out, ends the trial and not the sweep.
void volunteer_for_the_oom_killer() { std::ofstream("/proc/self/oom_score_adj") << "1000"; }

void set_up(const Request& request) {
  setpgid(0, 0);  // A program that signals its own group must not reach the launcher.
  volunteer_for_the_oom_killer();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (!request.preload.empty()) setenv("LD_PRELOAD", request.preload.c_str(), 1);
  for (const std::string& entry : request.environment) {
    const std::size_t equals = entry.find('=');
    setenv(entry.substr(0, equals).c_str(), entry.substr(equals + 1).c_str(), 1);
  }
  if (!request.cpus.empty()) detail::confine_this_thread(request.cpus);
}

[[noreturn]] void become_program(const Request& request, pid_t launcher, int gate, Start& start) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != launcher) _exit(kCannotExecute);
  try {
    set_up(request);
    char go = 0;
    if (read(gate, &go, 1) != 1) _exit(kCannotExecute);
    getrusage(RUSAGE_SELF, &start.usage);
    start.time = detail::now();
    execvp(request.command[0], request.command);
    start.error = errno;
    std::perror(request.command[0]);
  } catch (const std::system_error& error) {
    start.error = error.code().value();
  }
  _exit(kCannotExecute);
}

Start* shared_start() {
  void* page =
      mmap(nullptr, sizeof(Start), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(page != MAP_FAILED);
  return new (page) Start;
}

}  // namespace

Child::Child(const Request& request) : start_(shared_start()) {
  // We keep both ends, so that releasing a child that has died raises no SIGPIPE.
  std::array<int, 2> gate{};
  require(pipe2(gate.data(), O_CLOEXEC) == 0);
  gate_ = gate[1];
  const pid_t launcher = getpid();
  id_ = fork();
  require(id_ >= 0);
  if (id_ == 0) become_program(request, launcher, gate[0], *start_);
}

void Child::release() const { require(write(gate_, "", 1) == 1); }

}  // namespace headrace::launcher
