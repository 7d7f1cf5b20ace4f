#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "headrace/pattern/query.hpp"
#include "trial/report.hpp"
#include "trial/schedule.hpp"
#include "trial/settings.hpp"
#include "trial/timed_source.hpp"

namespace headrace::detail {

/// A workload's side of a trial of a window query.
struct WindowJob {
  /// All but its source, its sink and its count of late rows.
  Query query;

  Schedule schedule;

  /// Each source's share of the tuples, as a count of rows in one lap of the input.
  std::vector<std::uint64_t> rows_of_source;
  std::function<std::unique_ptr<Supply>(std::size_t source)> supply;

  /// Gets each batch of results, on the sink's thread.
  std::function<void(const Batch&)> take_results;

  bool slow_kernel = false;
};

struct WindowRun {
  Report report;
  std::vector<std::uint64_t> tuples_of_source;  ///< timed or not
  std::uint64_t late_rows = 0;                  ///< timed or not

  /// Why the run measured nothing, if no window ended in its timed part; otherwise empty.
  std::string emptiness;
};

/// Runs and measures `job` under the pattern and run options in `settings`.
WindowRun run_window_job(WindowJob job, const Settings& settings);

}  // namespace headrace::detail
