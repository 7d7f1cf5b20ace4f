// Runs one program, reports how it ended, and leaves none of its descendants alive.
//
//   headrace-launcher CONTROL_FD TIMEOUT_S PRELOAD [OPTION VALUE ... --] PROGRAM [ARG ...]
//
// CONTROL_FD is a socket. End of file on it, which the caller's death also brings about, cancels
// the program; the report is one line of JSON written to it. PRELOAD, unless empty, is the
// program's LD_PRELOAD. The options are
//
//   --env NAME=VALUE   a variable for the program; may be repeated
//   --cpu NUMBER       a CPU that it may use; may be repeated
//   --meters SYSFS     measure energy too, and sample the processes
//   --interval S       the time between samples
//   --events A,B       events to count, as in perf.events
//   --grace S          the program is a server: begin with a line that holds our process id, and
//                      when cancelled, send SIGTERM and give it this long before the kill
//   --service PID      with --meters, also measure the server of the launcher with this id
//   --service-preload LIBRARY   what that server was given as its PRELOAD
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
#include <cerrno>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <thread>

#include "child.hpp"
#include "descendants.hpp"
#include "headrace/meter/counters.hpp"
#include "json.hpp"
#include "meters.hpp"
#include "request.hpp"

namespace headrace::launcher {
namespace {

using detail::Nanos;
using detail::to_seconds;

constexpr int kLauncherFailed = 125;
constexpr const char* kUsage =
    "usage: headrace-launcher CONTROL_FD TIMEOUT_S PRELOAD [OPTION VALUE ... --] PROGRAM [ARG ...]";

enum class Ending : std::uint8_t { kFinished, kTimeout, kCancelled };

void read_option(Request& request, std::string_view option, const char* value) {
  if (option == "--env") {
    request.environment.emplace_back(value);
  } else if (option == "--cpu") {
    request.cpus.push_back(std::stoi(value));
  } else if (option == "--meters") {
    request.sysfs = value;
  } else if (option == "--events") {
    request.events = value;
  } else if (option == "--interval") {
    request.interval = std::llround(std::stod(value) * detail::kSecond);
  } else if (option == "--grace") {
    request.grace_s = std::stod(value);
  } else if (option == "--service") {
    request.service = std::stoi(value);
  } else if (option == "--service-preload") {
    request.service_preload = value;
  } else {
    throw std::invalid_argument(kUsage);
  }
}

Request read_request(int count, char** words) {
  if (count < 5) throw std::invalid_argument(kUsage);
  Request request;
  request.control = std::stoi(words[1]);
  request.timeout_s = std::stod(words[2]);
  request.preload = words[3];
  int next = 4;
  while (next + 1 < count && std::string_view(words[next]).starts_with("--")) {
    const std::string_view option = words[next++];
    if (option == "--") break;
    read_option(request, option, words[next++]);
  }
  if (next == count) throw std::invalid_argument(kUsage);
  request.command = words + next;
  return request;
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

bool peek_at_ended(idtype_t which, pid_t process, pid_t& ended) {
  siginfo_t info{};
  waitid(which, static_cast<id_t>(process), &info, WEXITED | WNOHANG | WNOWAIT);
  ended = info.si_pid;
  return ended != 0;
}

// Reaps the orphans that have ended. Leaves the program unreaped, so that its id stays valid.
bool has_ended(pid_t program) {
  pid_t ended = 0;
  while (!peek_at_ended(P_PID, program, ended) && peek_at_ended(P_ALL, 0, ended) &&
         ended != program) {
    waitpid(ended, nullptr, 0);
  }
  return ended == program;
}

Ending await_ending(const Request& request, pid_t program, int signals, Nanos start) {
  constexpr double kLongestPollS = 3600;
  while (!has_ended(program)) {
    const double left_s = request.timeout_s - to_seconds(detail::now() - start);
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

// Lets a server remove its sockets and locks. Returns false if it was already on its way out.
bool ask_to_stop(pid_t program, double grace_s) {
  if (look_at(program).value_or(Process{}).has_ended) return false;
  for (const Process& process : descendants_of(getpid())) kill(process.id, SIGTERM);
  const Nanos asked = detail::now();
  while (!std::ranges::all_of(descendants_of(getpid()), &Process::has_ended) &&
         to_seconds(detail::now() - asked) < grace_s) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// Ends all that still runs, and reports how the program ended.
void clear_up(pid_t program, Json& report) {
  const auto left_running =
      std::ranges::count(descendants_of(getpid()), false, &Process::has_ended);
  kill(-program, SIGKILL);
  kill(program, SIGKILL);  // It may have left its group, or not yet have made it.
  int status = 0;
  waitpid(program, &status, 0);
  kill_descendants();
  report.set("exit_code", WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
  report.set("left_running", left_running);
}

double seconds_between(const timeval& earlier, const timeval& later) {
  const auto micros =
      ((later.tv_sec - earlier.tv_sec) * 1'000'000) + later.tv_usec - earlier.tv_usec;
  return std::max(static_cast<double>(micros) / 1e6, 0.0);
}

// Covers every process that was reaped, by its parent or as an orphan by us. Returns the CPU time.
double report_usage(const rusage& before, Json& report) {
  rusage all{};
  getrusage(RUSAGE_CHILDREN, &all);
  const double user_s = seconds_between(before.ru_utime, all.ru_utime);
  const double system_s = seconds_between(before.ru_stime, all.ru_stime);
  report.set("user_s", user_s).set("system_s", system_s).set("cpu_s", user_s + system_s);
  report.set("peak_rss_bytes", all.ru_maxrss * 1024);
  report.set("minor_faults", all.ru_minflt - before.ru_minflt);
  report.set("major_faults", all.ru_majflt - before.ru_majflt);
  report.set("voluntary_switches", all.ru_nvcsw - before.ru_nvcsw);
  report.set("involuntary_switches", all.ru_nivcsw - before.ru_nivcsw);
  return user_s + system_s;
}

void report_counts(const detail::Counts& counts, Json& report) {
  for (const auto& [column, value] : counts.counts) report.set(column, value);
  if (!counts.note.empty()) report.set("perf_note", counts.note);
}

void supervise(const Request& request) {
  const int signals = watch_signals();
  if (signals < 0 || fcntl(request.control, F_SETFD, FD_CLOEXEC) != 0 ||
      prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot supervise the program");
  }

  const detail::Counters counters(request.events, detail::Counters::Scope::from_exec,
                                  request.sysfs.value_or("/sys"));
  // Until its release, the child can be given whatever must watch it from its exec on.
  const Child child(request);
  std::signal(SIGPIPE, SIG_IGN);  // The caller may be dead. The child must not inherit this.
  if (request.grace_s) dprintf(request.control, "%d\n", getpid());
  std::optional<Meters> meters;
  if (request.sysfs) meters.emplace(request);
  const Nanos released = detail::now();
  child.release();
  const Ending ending = await_ending(request, child.id(), signals, released);
  const Nanos end = detail::now();

  Json report = Json::object();
  if (request.grace_s && ending == Ending::kCancelled) {
    report.set("was_stopped", ask_to_stop(child.id(), *request.grace_s));
  }
  clear_up(child.id(), report);
  const Nanos start = std::clamp(child.start().time, released, end);
  report.set("timed_out", ending == Ending::kTimeout).set("start_error", child.start().error);
  report.set("wall_s", to_seconds(end - start));
  const double cpu_s = report_usage(child.start().usage, report);
  report_counts(counters.read(), report);
  if (meters) meters->report(report, start, end, cpu_s);

  dprintf(request.control, "%s\n", report.text().c_str());
}

}  // namespace
}  // namespace headrace::launcher

int main(int argc, char** argv) {
  try {
    headrace::launcher::supervise(headrace::launcher::read_request(argc, argv));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return headrace::launcher::kLauncherFailed;
  }
}
