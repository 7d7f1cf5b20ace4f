#include "service.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string_view>

namespace headrace::launcher {
namespace {

using detail::Nanos;

Nanos time_of_ticks(std::int64_t ticks) { return ticks * detail::kSecond / sysconf(_SC_CLK_TCK); }

/// A process's clock is exact, where /proc counts in ticks of 10 ms.
Nanos own_cpu_time(const Process& process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process.id, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    return time_of_ticks(process.cpu_ticks);
  }
  return (time.tv_sec * detail::kSecond) + time.tv_nsec;
}

/// The time of a process that has gone is with its parent, or for an orphan with the launcher.
Nanos cpu_time_under(pid_t launcher) {
  Nanos time = time_of_ticks(look_at(launcher).value_or(Process{}).reaped_ticks);
  for (const Process& process : descendants_of(launcher)) {
    time += own_cpu_time(process) + time_of_ticks(process.reaped_ticks);
  }
  return time;
}

bool lower_peak_to_present(pid_t process) {
  std::ofstream file("/proc/" + std::to_string(process) + "/clear_refs");
  return (file << '5' << std::flush).good();
}

std::int64_t peak_bytes_of(pid_t process) {
  constexpr std::string_view kLabel = "\nVmHWM:";
  const std::string status = read_about(process, "status");
  const std::size_t line = status.find(kLabel);
  if (line == std::string::npos) return 0;
  return std::strtoll(&status[line + kLabel.size()], nullptr, 10) * 1024;
}

}  // namespace

Service::Service(pid_t launcher, const std::string& preload)
    : launcher_(launcher), sampler_(preload) {
  for (const Process& process : sample()) {
    if (!lower_peak_to_present(process.id)) with_old_peak_.push_back(process.id);
  }
  cpu_at_start_ = cpu_time_under(launcher_);
}

std::vector<Process> Service::sample() {
  std::vector<Process> tree = descendants_of(launcher_);
  sampler_.sample(tree);
  return tree;
}

double Service::cpu_s() const {
  return detail::to_seconds(std::max<Nanos>(cpu_time_under(launcher_) - cpu_at_start_, 0));
}

Json Service::report(Nanos start, Nanos end) {
  std::int64_t largest = 0;  // The kernel also knows of a peak between two samples.
  for (const Process& process : sample()) {
    if (std::ranges::count(with_old_peak_, process.id) > 0) continue;
    largest = std::max(largest, peak_bytes_of(process.id));
  }
  Json report = Json::object();
  report.set("peak_rss_bytes", std::max(largest, sampler_.peak_bytes()));
  sampler_.report(report, start, end);
  return report;
}

}  // namespace headrace::launcher
