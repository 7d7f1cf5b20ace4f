#include "headrace/platform/sysfs.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

namespace headrace::detail {

std::optional<std::string> read_line(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) return std::nullopt;
  return line;
}

std::optional<std::int64_t> read_integer(const std::string& path) {
  const std::string line = read_line(path).value_or("");
  std::int64_t value = 0;
  if (std::from_chars(line.data(), line.data() + line.size(), value).ec != std::errc{}) {
    return std::nullopt;
  }
  return value;
}

std::vector<int> read_cpu_list(const std::string& path) {
  std::istringstream list(read_line(path).value_or(""));
  std::vector<int> cpus;
  for (int first = 0; list >> first; list.ignore()) {
    int last = first;
    if (list.peek() == '-') list.ignore() >> last;
    for (int cpu = first; cpu <= last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<std::string> entries_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code missing_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing_folder)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names, {},
                    [](const std::string& name) { return std::pair(name.size(), name); });
  return names;
}

std::string sysfs_of_cpus(const std::string& sysfs) {
  std::error_code missing_folder;
  return std::filesystem::exists(sysfs + "/devices/system/cpu", missing_folder) ? sysfs : "/sys";
}

}  // namespace headrace::detail
