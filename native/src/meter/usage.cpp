#include "headrace/meter/usage.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>
#include <sstream>
#include <string_view>

namespace headrace::detail {
namespace {

Nanos to_nanos(const timeval& time) noexcept {
  return time.tv_sec * kSecond + time.tv_usec * kMicrosecond;
}

std::optional<std::int64_t> status_bytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stoll(line.substr(field.size())) * 1024;
  }
  return std::nullopt;
}

bool defines_malloc(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return false;
  Dl_info found{};
  const bool defines =
      dladdr(dlsym(handle, "malloc"), &found) != 0 && std::string_view(found.dli_fname) == library;
  dlclose(handle);
  return defines;
}

}  // namespace

Usage Usage::so_far() noexcept {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {.user = to_nanos(usage.ru_utime),
          .system = to_nanos(usage.ru_stime),
          .minor_faults = usage.ru_minflt,
          .voluntary_switches = usage.ru_nvcsw,
          .involuntary_switches = usage.ru_nivcsw};
}

Usage Usage::operator-(const Usage& earlier) const noexcept {
  return {.user = user - earlier.user,
          .system = system - earlier.system,
          .minor_faults = minor_faults - earlier.minor_faults,
          .voluntary_switches = voluntary_switches - earlier.voluntary_switches,
          .involuntary_switches = involuntary_switches - earlier.involuntary_switches};
}

CpuTicks CpuTicks::so_far(std::span<const int> cpus) {
  CpuTicks ticks;
  std::ifstream stat("/proc/stat");
  std::string line;
  std::getline(stat, line);  // the sum over all CPUs
  while (std::getline(stat, line) && line.starts_with("cpu")) {
    std::istringstream fields(line.substr(3));
    int cpu = -1;
    std::array<std::int64_t, 8> states{};  // from user time to stolen time
    fields >> cpu;
    for (std::int64_t& state : states) fields >> state;
    if (std::ranges::find(cpus, cpu) == cpus.end()) continue;
    ++ticks.cpus;
    ticks.busy += states[0] + states[1] + states[2];
    ticks.total = std::accumulate(states.begin(), states.end(), ticks.total);
    ticks.stolen += states.back();
  }
  return ticks;
}

CpuTicks CpuTicks::operator-(const CpuTicks& earlier) const noexcept {
  return {.cpus = cpus,
          .total = total - earlier.total,
          .busy = busy - earlier.busy,
          .stolen = stolen - earlier.stolen};
}

std::optional<double> CpuTicks::steal_share() const noexcept {
  if (total <= 0) return std::nullopt;
  return static_cast<double>(stolen) / static_cast<double>(total);
}

std::optional<std::int64_t> resident_bytes() { return status_bytes("VmRSS:"); }

std::optional<std::int64_t> peak_resident_bytes() { return status_bytes("VmHWM:"); }

void reset_peak_resident_bytes() { std::ofstream("/proc/self/clear_refs") << "5"; }

std::string malloc_library() {
  // Looking the symbol up globally would name a non-PIE program that takes malloc's address, so
  // this follows the loader's own search order instead.
  void* program = dlopen(nullptr, RTLD_LAZY);
  link_map* library = nullptr;
  if (program == nullptr || dlinfo(program, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) {
    return "";
  }
  while (library != nullptr && (*library->l_name == '\0' || !defines_malloc(library->l_name))) {
    library = library->l_next;
  }
  dlclose(program);
  return library != nullptr ? library->l_name : "";
}

}  // namespace headrace::detail
