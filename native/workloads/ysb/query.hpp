#pragma once

// What every runtime's trial of `ysb` has in common: its windows, its input and its check.

#include <cstddef>
#include <cstdint>
#include <string>

#include "trial/window_trial.hpp"
#include "ysb/events.hpp"

namespace headrace::detail {

inline WindowSpec ysb_window(const Settings& settings) {
  return settings.window(kAdDefaults.window);
}

inline Lap lap_of(const AdTraffic& traffic) {
  Lap lap;
  lap.set_tuples(std::span(traffic.events));
  lap.set_times(traffic.times);
  lap.time_offset = offsetof(AdEvent, time);
  lap.is_moved_by_graph = true;
  lap.keys = traffic.viewed_campaigns;
  lap.key_count = traffic.campaigns;
  return lap;
}

inline ResultCheck<AdEvent, std::int64_t> check_of_view_counts() {
  return {.fault = [](std::span<const AdEvent> window, std::int64_t views) -> std::string {
            if (views == std::ssize(window)) return "";
            return "the count is " + std::to_string(views) + ", but the reference has " +
                   std::to_string(window.size());
          },
          .number = [](std::int64_t views) { return static_cast<double>(views); }};
}

}  // namespace headrace::detail
