#pragma once

#include <map>
#include <string>
#include <vector>

#include "headrace/memory/allocator.hpp"
#include "support.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

using Keys = std::map<std::string, Settings::Value>;

/// Those that serve every message.
inline std::vector<std::string> allocator_names() {
  std::vector<std::string> names;
  for (const AllocatorPart& part : allocator_parts().built_in()) {
    if (!part.has("in_channel")) names.push_back(part.name);
  }
  return names;
}

template <class T>
T column(const Report& report, const std::string& name) {
  return std::get<T>(report.columns.at(name));
}

inline std::string failure_of(const Report& report) {
  return column<bool>(report, "verified") ? "" : column<std::string>(report, "failure");
}

}  // namespace headrace::detail
