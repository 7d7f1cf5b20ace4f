#include "headrace/platform/topology.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <set>
#include <sstream>
#include <system_error>
#include <tuple>
#include <utility>

#include "headrace/platform/cpu_places.hpp"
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
  // A container may be told its path from the host's root, although only the end of it is mounted.
  std::error_code missing_folder;
  while (!path.empty() && !std::filesystem::exists(mount + path, missing_folder)) {
    path.erase(0, path.find('/', 1));
  }
  double quota = quota_of(mount);
  for (; path.size() > 1 && path.front() == '/'; path.erase(path.rfind('/'))) {
    quota = std::min(quota, quota_of(mount + path));
  }
  return quota;
}

std::size_t count_distinct(const std::vector<CpuPlace>& places, int CpuPlace::* part) {
  std::set<int> distinct;
  for (const CpuPlace& place : places) distinct.insert(place.*part);
  return distinct.size();
}

/// One of each `part` in turn, within each of the wider parts that `group` tells apart.
template <class Group>
void alternate(std::vector<CpuPlace>& places, Group group, int CpuPlace::* part) {
  using Key = decltype(group(places.front()));
  std::map<std::pair<Key, int>, int> taken;
  std::map<std::tuple<Key, int, int>, CpuPlace> ranked;
  for (const CpuPlace& place : places) {
    const int turn = taken[{group(place), place.*part}]++;
    ranked.emplace(std::tuple(group(place), turn, place.*part), place);
  }
  places.clear();
  for (const auto& [rank, place] : ranked) places.push_back(place);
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
      for (const std::string& folder : {std::string("/cpu"), "/" + controllers}) {
        cores = std::min(cores, tightest_quota(mount + folder, path));
      }
    }
  }
  return static_cast<std::size_t>(std::max(1.0, std::floor(cores)));
}

std::size_t physical_cores(std::span<const int> cpus, const std::string& sysfs) {
  return usable_cores(count_distinct(places_of(cpus, sysfs), &CpuPlace::core));
}

std::vector<int> pinning_order(std::span<const int> cpus, Pinning pinning,
                               const std::string& sysfs) {
  std::vector<CpuPlace> all = places_of(cpus, sysfs);
  // Below, a node is the wider of the two. With sub-NUMA clusters it is the cache.
  if (count_distinct(all, &CpuPlace::cache) < count_distinct(all, &CpuPlace::node)) {
    for (CpuPlace& place : all) std::swap(place.cache, place.node);
  }
  std::map<int, int> threads_of_core;
  std::map<std::pair<int, int>, std::vector<CpuPlace>> tiers;
  for (const CpuPlace& place : all) {
    tiers[{threads_of_core[place.core]++, place.kind}].push_back(place);
  }
  std::vector<int> order;
  for (auto& [tier, places] : tiers) {
    std::ranges::sort(places, {}, [](const CpuPlace& place) {
      return std::array{place.socket, place.node, place.cache, place.core};
    });
    if (pinning == Pinning::spread) {
      alternate(
          places, [](const CpuPlace& at) { return std::pair(at.socket, at.node); },
          &CpuPlace::cache);
      alternate(places, [](const CpuPlace& at) { return at.socket; }, &CpuPlace::node);
      alternate(places, [](const CpuPlace&) { return 0; }, &CpuPlace::socket);
    }
    for (const CpuPlace& place : places) order.push_back(place.cpu);
  }
  return order;
}

CoreUse core_use(std::span<const int> cpus, std::size_t threads, bool pinned,
                 const std::string& sysfs) {
  std::vector<CpuPlace> used = places_of(cpus, sysfs);
  if (pinned && threads < used.size()) used.resize(threads);
  // The scheduler, too, gives each thread a core of its own for as long as it can.
  return {.mixed = count_distinct(used, &CpuPlace::kind) > 1,
          .shared = std::min(threads, used.size()) > count_distinct(used, &CpuPlace::core)};
}

void confine_this_thread(std::span<const int> cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  if (sched_setaffinity(0, sizeof mask, mask.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot pin a thread");
  }
}

}  // namespace headrace::detail
