#pragma once

// A window trial that another process runs, with sources of its own.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "trial/lap.hpp"
#include "trial/phase.hpp"
#include "trial/reference.hpp"
#include "trial/report.hpp"
#include "trial/schedule.hpp"
#include "trial/timed_sink.hpp"

namespace headrace::detail {

struct OutsideTask {
  std::span<const Lap> sources;
  WindowSpec window;
  const Schedule& schedule;
  double tuples_to_fill;    ///< time windows only
  double tuples_per_slide;  ///< time windows only
  const ResultTaker& take_results;
};

struct OutsideRun {
  Sent sent;
  std::unique_ptr<Phase> timed;
  Report report;
};

using OutsideRunner = std::function<OutsideRun(const OutsideTask&)>;

}  // namespace headrace::detail
