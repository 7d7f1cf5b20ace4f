#pragma once

#include <map>
#include <string>

#include "support.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

using Keys = std::map<std::string, Settings::Value>;

template <class T>
T column(const Report& report, const std::string& name) {
  return std::get<T>(report.columns.at(name));
}

inline std::string failure_of(const Report& report) {
  return column<bool>(report, "verified") ? "" : column<std::string>(report, "failure");
}

}  // namespace headrace::detail
