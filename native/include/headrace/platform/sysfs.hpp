#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace headrace::detail {

/// The first line of a small kernel file; nothing if it cannot be read.
std::optional<std::string> read_line(const std::string& path);

std::optional<std::int64_t> read_integer(const std::string& path);

}  // namespace headrace::detail
