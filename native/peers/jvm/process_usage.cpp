#include "jvm/process_usage.hpp"

#include <unistd.h>

#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace headrace::detail::jvm {
namespace {

std::string folder_of(pid_t process) { return "/proc/" + std::to_string(process); }

/// Empty if the thread has just ended.
std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::optional<std::int64_t> number_after(const std::string& status, const std::string& field) {
  const std::size_t place = status.find('\n' + field);
  if (place == std::string::npos) return std::nullopt;
  return std::stoll(status.substr(place + 1 + field.size()));
}

Usage times_and_faults(const std::string& folder) {
  const std::string stat = contents_of(folder + "/stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  const auto skip = [&fields](int count) {
    for (std::string field; count > 0; --count) fields >> field;
  };
  Usage usage;
  skip(7);
  fields >> usage.minor_faults;
  skip(3);
  fields >> usage.user >> usage.system;
  const Nanos tick = kSecond / sysconf(_SC_CLK_TCK);
  usage.user *= tick;
  usage.system *= tick;
  return usage;
}

}  // namespace

ProcessUsage::ProcessUsage(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("the JVM's CPU time cannot be read");
  }
  cpu_ = time.tv_sec * kSecond + time.tv_nsec;
  in_ticks_ = times_and_faults(folder_of(process));
  for (const auto& entry : std::filesystem::directory_iterator(folder_of(process) + "/task")) {
    const std::string folder = entry.path();
    const std::string status = contents_of(folder + "/status");
    if (status.empty()) continue;
    threads_[folder] = {
        .voluntary_switches = number_after(status, "voluntary_ctxt_switches:").value_or(0),
        .involuntary_switches = number_after(status, "nonvoluntary_ctxt_switches:").value_or(0)};
    // Its name is cut to 15 letters.
    if (status.find("CompilerThre") == std::string::npos) continue;
    const Usage compiler = times_and_faults(folder);
    compiling_ += compiler.user + compiler.system;
  }
}

Usage ProcessUsage::since(const ProcessUsage& earlier) const {
  Usage usage = in_ticks_ - earlier.in_ticks_;
  // The total is exact, and the ticks only split it.
  const Nanos cpu = cpu_ - earlier.cpu_;
  if (usage.system > 0) {
    usage.system = std::llround(static_cast<double>(cpu) * to_seconds(usage.system) /
                                to_seconds(usage.user + usage.system));
  }
  usage.user = cpu - usage.system;
  for (const auto& [thread, total] : threads_) {
    const auto before = earlier.threads_.find(thread);
    const Usage added = before == earlier.threads_.end() ? total : total - before->second;
    usage.voluntary_switches += added.voluntary_switches;
    usage.involuntary_switches += added.involuntary_switches;
  }
  return usage;
}

Nanos ProcessUsage::compiling_since(const ProcessUsage& earlier) const {
  return compiling_ - earlier.compiling_;
}

std::optional<std::int64_t> memory_bytes(pid_t process, const std::string& field) {
  const auto kibibytes = number_after(contents_of(folder_of(process) + "/status"), field);
  return kibibytes ? std::optional(*kibibytes * 1024) : std::nullopt;
}

void reset_peak_memory(pid_t process) { std::ofstream(folder_of(process) + "/clear_refs") << "5"; }

}  // namespace headrace::detail::jvm
