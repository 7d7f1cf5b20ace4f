#include "headrace/platform/topology.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cmath>
#include <fstream>
#include <limits>
#include <map>
#include <set>
#include <sstream>
#include <system_error>
#include <utility>

#include "headrace/platform/sysfs.hpp"

namespace headrace::detail {
namespace {

// One cpu_set_t holds only 1024 CPUs.
using CpuMask = std::array<cpu_set_t, 16>;
constexpr int kMostCpus = sizeof(CpuMask) * CHAR_BIT;
constexpr double kNoQuota = std::numeric_limits<double>::infinity();

double quota_of(const std::string& cgroup) {
  std::int64_t quota = read_integer(cgroup + "/cpu.cfs_quota_us").value_or(0);
  std::int64_t period = read_integer(cgroup + "/cpu.cfs_period_us").value_or(0);
  if (const auto line = read_line(cgroup + "/cpu.max"))
    std::istringstream(*line) >> quota >> period;
  if (quota <= 0 || period <= 0) return kNoQuota;
  return static_cast<double>(quota) / static_cast<double>(period);
}

double tightest_quota(const std::string& mount, std::string path) {
  double quota = quota_of(mount);
  for (; path.size() > 1 && path.front() == '/'; path.erase(path.rfind('/'))) {
    quota = std::min(quota, quota_of(mount + path));
  }
  return quota;
}

std::string topology_folder(const std::string& sysfs, int cpu) {
  return sysfs + "/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology";
}

/// Core ids can repeat within a socket; the first sibling's number cannot.
std::int64_t core_of(const std::string& sysfs, int cpu) {
  return read_integer(topology_folder(sysfs, cpu) + "/thread_siblings_list").value_or(cpu);
}

}  // namespace

std::vector<int> allowed_cpus() {
  CpuMask mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read the allowed CPUs");
  }
  std::vector<int> cpus;
  for (int cpu = 0; cpu < kMostCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

std::size_t usable_cores(std::size_t cpus, const std::string& root) {
  auto cores = static_cast<double>(cpus);
  std::ifstream memberships(root + "/proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string path;
  while (std::getline(memberships, hierarchy, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    const std::string mount = root + "/sys/fs/cgroup";
    if (controllers.empty()) {
      cores = std::min(cores, tightest_quota(mount, path));
    } else if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      cores = std::min(cores, tightest_quota(mount + "/cpu", path));
    }
  }
  return static_cast<std::size_t>(std::max(1.0, std::floor(cores)));
}

std::size_t physical_cores(std::span<const int> cpus, const std::string& sysfs) {
  std::set<std::int64_t> cores;
  for (const int cpu : cpus) cores.insert(core_of(sysfs, cpu));
  return usable_cores(cores.size());
}

std::vector<int> pinning_order(std::span<const int> cpus, Pinning pinning,
                               const std::string& sysfs) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> threads_of_core;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> cores_of_socket;
  std::multimap<std::array<std::int64_t, 3>, int> ranked;
  for (const int cpu : cpus) {
    const std::int64_t socket =
        read_integer(topology_folder(sysfs, cpu) + "/physical_package_id").value_or(0);
    const std::int64_t core = core_of(sysfs, cpu);
    const std::int64_t sibling = threads_of_core[{socket, core}]++;
    const std::int64_t place = cores_of_socket[{socket, sibling}]++;
    ranked.emplace(pinning == Pinning::spread ? std::array{sibling, place, socket}
                                              : std::array{sibling, socket, place},
                   cpu);
  }
  std::vector<int> order;
  order.reserve(cpus.size());
  for (const auto& [rank, cpu] : ranked) order.push_back(cpu);
  return order;
}

void confine_this_thread(std::span<const int> cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  if (sched_setaffinity(0, sizeof mask, mask.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot pin a thread");
  }
}

}  // namespace headrace::detail
