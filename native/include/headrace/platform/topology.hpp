#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace headrace::detail {

/// `compact` fills one socket's cores before the next, and `spread` alternates between sockets.
/// Both take a core's second hardware thread only when every core has a thread.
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

/// Confines the calling thread to `cpus`. Throws `std::system_error` if the kernel refuses.
void confine_this_thread(std::span<const int> cpus);

}  // namespace headrace::detail
