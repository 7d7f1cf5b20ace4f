#include "headrace/platform/sysfs.hpp"

#include <charconv>
#include <fstream>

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

}  // namespace headrace::detail
