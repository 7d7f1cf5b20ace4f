#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headrace::detail {

/// The first line of a small kernel file; nothing if it cannot be read.
std::optional<std::string> read_line(const std::string& path);

std::optional<std::int64_t> read_integer(const std::string& path);

/// The CPUs in a file such as "0-3,8"; none if it cannot be read.
std::vector<int> read_cpu_list(const std::string& path);

/// The names in a folder, shorter ones first, so that hwmon2 is before hwmon10.
std::vector<std::string> entries_in(const std::string& folder);

/// `sysfs` if it describes CPUs, else /sys: a container may mount only the energy counters there.
std::string sysfs_of_cpus(const std::string& sysfs);

}  // namespace headrace::detail
