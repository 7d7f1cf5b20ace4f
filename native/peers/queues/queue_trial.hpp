#pragma once

#include <optional>

#include "workload.hpp"

namespace headrace::detail {

/// `workload=channel` on a library's queue, if `settings` ask for that.
std::optional<Workload> channel_on_library(const Settings& settings);

}  // namespace headrace::detail
