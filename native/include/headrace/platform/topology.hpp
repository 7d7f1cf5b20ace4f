#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace headrace::detail {

/// `compact` fills a last-level cache, a NUMA node and a socket before it takes the next of each.
/// `spread` alternates between sockets, their nodes and their caches. Both take fast cores before
/// slow ones, and a core's second hardware thread only when every core has a thread.
enum class Pinning : std::uint8_t { compact, spread, none };

/// The CPUs that the calling thread may run on.
std::vector<int> allowed_cpus();

/// How many of `cpus` CPUs the tightest cgroup quota lets this process keep busy.
std::size_t usable_cores(std::size_t cpus, const std::string& root = "");

/// The same, counting the hardware threads of a core once.
std::size_t physical_cores(std::span<const int> cpus, const std::string& sysfs = "/sys");

/// `cpus` in the order in which threads are given to them.
std::vector<int> pinning_order(std::span<const int> cpus, Pinning pinning,
                               const std::string& sysfs = "/sys");

/// What makes some threads slower than others, wherever else they stand.
struct CoreUse {
  bool mixed = false;   ///< they are on cores of several kinds, or free to move between them
  bool shared = false;  ///< two are on the hardware threads of one core
};

/// Pinned threads take the first of `cpus`. Otherwise, or if they are too many, they roam over all.
CoreUse core_use(std::span<const int> cpus, std::size_t threads, bool pinned,
                 const std::string& sysfs);

/// Confines the calling thread to `cpus`. Throws `std::system_error` if the kernel refuses.
void confine_this_thread(std::span<const int> cpus);

}  // namespace headrace::detail
