#pragma once

#include <span>
#include <string>
#include <vector>

namespace headrace::detail {

/// Where a CPU stands in the machine. What the kernel does not tell is alike for all CPUs.
struct CpuPlace {
  int cpu = 0;
  int core = 0;   ///< the core's first CPU; the kernel's core ids can repeat within a socket
  int cache = 0;  ///< the first CPU of its last-level cache
  int node = 0;
  int socket = 0;
  int kind = 0;  ///< 0 for the fastest kind of core among the CPUs asked for, 1 for the next
};

/// In the order of `cpus`.
std::vector<CpuPlace> places_of(std::span<const int> cpus, const std::string& sysfs);

}  // namespace headrace::detail
