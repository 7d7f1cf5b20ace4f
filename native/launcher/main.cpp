// Runs one program, reports how it ended, and leaves none of its descendants alive.
//
//   headrace-launcher CONTROL_FD TIMEOUT_S PRELOAD PROGRAM [ARG ...]
//
// CONTROL_FD is a socket. End of file on it, which the caller's death also brings about, cancels
// the program; the report is one line of JSON written to it. PRELOAD, unless empty, is the
// program's LD_PRELOAD.
//
// This is a process of its own because peak RSS survives exec: a program forked from Python would
// report Python's peak as its own.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "descendants.hpp"

namespace headrace::launcher {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLauncherFailed = 125;
constexpr int kCannotExecute = 127;

struct Request {
  int control;
  double timeout_s;
  const char* preload;
  char** command;
};

enum class Ending : std::uint8_t { kFinished, kTimeout, kCancelled };

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
}

// Turns a child's end and the requests to stop into a descriptor that can be polled.
int watch_signals() {
  std::signal(SIGCHLD, SIG_DFL);  // If the caller ignores it, exit statuses would be discarded.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

[[noreturn]] void become_program(const Request& request, pid_t launcher) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != launcher) _exit(kLauncherFailed);
  setpgid(0, 0);  // A program that signals its own group must not reach the launcher.

  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (*request.preload != '\0') setenv("LD_PRELOAD", request.preload, 1);
  execvp(request.command[0], request.command);
  std::perror(request.command[0]);
  _exit(kCannotExecute);
}

// Leaves the program unreaped, so that its id stays valid.
bool has_ended(pid_t program) {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(program), &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid == program;
}

Ending await_ending(const Request& request, pid_t program, int signals, Clock::time_point start) {
  constexpr double kLongestPollS = 3600;
  while (!has_ended(program)) {
    const double left_s = request.timeout_s - seconds_since(start);
    if (left_s <= 0) return Ending::kTimeout;

    std::array<pollfd, 2> events{{{request.control, POLLIN, 0}, {signals, POLLIN, 0}}};
    const auto wait_ms = static_cast<int>(std::ceil(std::min(left_s, kLongestPollS) * 1000));
    if (poll(events.data(), events.size(), wait_ms) <= 0) continue;
    if (events[0].revents != 0) return Ending::kCancelled;

    signalfd_siginfo received{};
    if (read(signals, &received, sizeof received) > 0 && received.ssi_signo != SIGCHLD) {
      return Ending::kCancelled;
    }
  }
  return Ending::kFinished;
}

void report(int control, Ending ending, int status, double wall_s, const rusage& usage) {
  std::signal(SIGPIPE, SIG_IGN);  // The caller may be dead.
  dprintf(control,
          R"({"timed_out": %s, "exit_code": %d, "wall_s": %.6f, "user_s": %.6f, "system_s": %.6f,)"
          R"( "peak_rss_bytes": %ld, "minor_faults": %ld, "voluntary_switches": %ld,)"
          R"( "involuntary_switches": %ld})"
          "\n",
          ending == Ending::kTimeout ? "true" : "false",
          WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status), wall_s,
          seconds(usage.ru_utime), seconds(usage.ru_stime), usage.ru_maxrss * 1024, usage.ru_minflt,
          usage.ru_nvcsw, usage.ru_nivcsw);
}

int supervise(const Request& request) {
  const int signals = watch_signals();
  if (signals < 0 || fcntl(request.control, F_SETFD, FD_CLOEXEC) != 0 ||
      prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    std::perror("cannot supervise the program");
    return kLauncherFailed;
  }

  const pid_t launcher = getpid();
  const auto start = Clock::now();
  const pid_t program = fork();
  if (program < 0) {
    std::perror("cannot start a process");
    return kLauncherFailed;
  }
  if (program == 0) become_program(request, launcher);

  const Ending ending = await_ending(request, program, signals, start);
  const double wall_s = seconds_since(start);
  kill(-program, SIGKILL);
  kill(program, SIGKILL);  // It may have left its group, or not yet have made it.
  int status = 0;
  rusage usage{};
  wait4(program, &status, 0, &usage);
  kill_descendants();
  report(request.control, ending, status, wall_s, usage);
  return 0;
}

}  // namespace
}  // namespace headrace::launcher

int main(int argc, char** argv) {
  if (argc < 5) {
    std::fputs("usage: headrace-launcher CONTROL_FD TIMEOUT_S PRELOAD PROGRAM [ARG ...]\n", stderr);
    return 2;
  }
  return headrace::launcher::supervise({
      .control = static_cast<int>(std::strtol(argv[1], nullptr, 10)),
      .timeout_s = std::strtod(argv[2], nullptr),
      .preload = argv[3],
      .command = argv + 4,
  });
}
