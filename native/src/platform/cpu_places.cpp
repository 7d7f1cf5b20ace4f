#include "headrace/platform/cpu_places.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "headrace/platform/sysfs.hpp"

namespace headrace::detail {
namespace {

// The favoured cores of one design are up to an eighth faster than the rest. AMD's dense cores,
// which nothing but their speed tells apart, are slower by a quarter or more.
constexpr double kSlowestOfOneKind = 0.87;

// In ARM's MIDR register, the implementer and the part. The rest is the revision.
constexpr std::uint64_t kDesignBits = 0xff00'fff0;

std::string folder_of(const std::string& sysfs, int cpu) {
  return sysfs + "/devices/system/cpu/cpu" + std::to_string(cpu);
}

std::map<int, int> nodes_by_cpu(const std::string& sysfs) {
  const std::string folder = sysfs + "/devices/system/node/";
  std::map<int, int> nodes;
  for (const std::string& name : entries_in(folder)) {
    if (!name.starts_with("node")) continue;
    const auto node = static_cast<int>(std::strtol(name.c_str() + 4, nullptr, 10));
    for (const int cpu : read_cpu_list(folder + name + "/cpulist")) nodes.emplace(cpu, node);
  }
  return nodes;
}

std::vector<int> cpus_of_last_cache(const std::string& cpu_folder) {
  const std::string folder = cpu_folder + "/cache/";
  std::pair<std::int64_t, std::string> last;
  for (const std::string& name : entries_in(folder)) {
    if (read_line(folder + name + "/type") == "Instruction") continue;
    if (const auto level = read_integer(folder + name + "/level"))
      last = std::max(last, {*level, name});
  }
  return read_cpu_list(folder + last.second + "/shared_cpu_list");
}

/// By the first measure that tells the CPUs apart: x86 mostly gives them all one capacity.
std::vector<std::int64_t> speeds_of(std::span<const int> cpus, const std::string& sysfs) {
  for (const char* measure : {"/cpu_capacity", "/cpufreq/cpuinfo_max_freq"}) {
    std::vector<std::int64_t> speeds;
    for (const int cpu : cpus)
      speeds.push_back(read_integer(folder_of(sysfs, cpu) + measure).value_or(0));
    const std::set<std::int64_t> distinct(speeds.begin(), speeds.end());
    if (distinct.size() > 1 && !distinct.contains(0)) return speeds;
  }
  std::vector<std::int64_t> alike(cpus.size(), 1);
  return alike;
}

/// Intel's hybrids list their slower cores under the counting units for them.
std::map<int, int> intel_tiers(const std::string& sysfs) {
  std::map<int, int> tiers;
  for (const int cpu : read_cpu_list(sysfs + "/devices/cpu_atom/cpus")) tiers[cpu] = 1;
  for (const int cpu : read_cpu_list(sysfs + "/devices/cpu_lowpower/cpus")) tiers[cpu] = 2;
  return tiers;
}

std::uint64_t arm_design(const std::string& cpu_folder) {
  const std::string midr = read_line(cpu_folder + "/regs/identification/midr_el1").value_or("");
  return std::strtoull(midr.c_str(), nullptr, 16) & kDesignBits;
}

/// A kind is the cores of one design whose speeds follow each other without a wide gap.
std::vector<int> kinds_of(std::span<const int> cpus, const std::string& sysfs) {
  const std::vector<std::int64_t> speeds = speeds_of(cpus, sysfs);
  std::map<int, int> tiers = intel_tiers(sysfs);
  std::set<std::tuple<int, std::int64_t, std::size_t>> fastest_first;
  for (std::size_t i = 0; i < cpus.size(); ++i)
    fastest_first.emplace(tiers[cpus[i]], -speeds[i], i);

  std::vector<int> kinds(cpus.size());
  int count = 0;
  std::map<std::pair<int, std::uint64_t>, std::size_t> slowest_of_design;
  for (const auto& [tier, slowness, i] : fastest_first) {
    const auto [slowest, is_first] =
        slowest_of_design.try_emplace({tier, arm_design(folder_of(sysfs, cpus[i]))}, i);
    const std::size_t before = std::exchange(slowest->second, i);
    const double share = static_cast<double>(speeds[i]) / static_cast<double>(speeds[before]);
    kinds[i] = is_first || share < kSlowestOfOneKind ? count++ : kinds[before];
  }
  return kinds;
}

}  // namespace

std::vector<CpuPlace> places_of(std::span<const int> cpus, const std::string& sysfs) {
  const std::string root = sysfs_of_cpus(sysfs);
  const std::vector<int> kinds = kinds_of(cpus, root);
  std::map<int, int> nodes = nodes_by_cpu(root);
  std::map<int, int> caches;
  std::vector<CpuPlace> places;
  for (const int cpu : cpus) {
    const std::string folder = folder_of(root, cpu);
    const auto topology = [&](const char* file, int otherwise) {
      return static_cast<int>(read_integer(folder + "/topology/" + file).value_or(otherwise));
    };
    if (!caches.contains(cpu)) {
      const std::vector<int> sharers = cpus_of_last_cache(folder);
      for (const int sharer : sharers) caches.emplace(sharer, sharers.front());
    }
    places.push_back({.cpu = cpu,
                      .core = topology("thread_siblings_list", cpu),
                      .cache = caches[cpu],
                      .node = nodes[cpu],
                      .socket = topology("physical_package_id", 0),
                      .kind = kinds[places.size()]});
  }
  return places;
}

}  // namespace headrace::detail
