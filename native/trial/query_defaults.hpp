#pragma once

#include <optional>

#include "headrace/pattern/query.hpp"
#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// A workload's windows and generated input, where no key says otherwise. Times are in nanoseconds.
struct QueryDefaults {
  WindowSpec window{};
  std::optional<KeyId> keys{};  ///< nothing if its tuples have no key
  Position time_step = kMicrosecond;
};

}  // namespace headrace::detail
