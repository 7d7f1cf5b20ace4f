#include "trial/settings.hpp"

namespace headrace::detail {

PatternOptions Settings::pattern() const {
  const PatternOptions defaults;
  return {.pattern = get("pattern", defaults.pattern),
          .workers = get("workers", defaults.workers),
          .first_workers = get("first_workers", defaults.first_workers),
          .second_workers = get("second_workers", defaults.second_workers),
          .fusion = get("fusion", defaults.fusion),
          .inner_fusion = get("inner_fusion", defaults.inner_fusion),
          .chain = get("chain", defaults.chain),
          .ordered = get("ordered", defaults.ordered)};
}

RunOptions Settings::run() const {
  const RunOptions defaults;
  return {.wait = get("wait", defaults.wait),
          .spin_yields = get("spin.yield", defaults.spin_yields),
          .ownership = get("ownership", defaults.ownership),
          .allocator = get("allocator", defaults.allocator),
          .external_allocator = get("external_allocator", defaults.external_allocator),
          .batch = get("batch", defaults.batch),
          .capacity = get("capacity", defaults.capacity),
          .pin = get("pin", defaults.pin),
          .cpus = get("cpus", defaults.cpus)};
}

WindowSpec Settings::window(WindowSpec defaults) const {
  return {.axis = get("window.by_time", defaults.axis == Axis::time) ? Axis::time : Axis::rows,
          .length = get("window.length", defaults.length),
          .slide = get("window.slide", defaults.slide),
          .origin = get("window.origin", defaults.origin),
          .lateness = get("window.lateness", defaults.lateness),
          .partial = get("window.partial", defaults.partial)};
}

}  // namespace headrace::detail
