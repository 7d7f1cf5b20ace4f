#include "skyline/skyline.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "skyline/bskytree.hpp"
#include "skyline/input.hpp"
#include "skyline/panes.hpp"
#include "skyline/reference.hpp"
#include "trial/application.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

WindowSpec window_of(const Settings& settings) { return settings.window(kPointDefaults.window); }

SkylineKernel kernel_of(const Settings& settings) {
  return [dimensions = PointOptions(settings).dimensions](std::span<const Point> points) {
    return bskytree(points, dimensions);
  };
}

Skyline after_passes(std::size_t passes, const SkylineKernel& kernel,
                     std::span<const Point> points) {
  Skyline skyline;
  for (std::size_t pass = 0; pass < passes; ++pass) skyline = kernel(points);
  return skyline;
}

/// Borrows `kernel`.
Job<NoKey, Skyline> job_of(const SkylineKernel& kernel, const Settings& settings, bool drops_nans) {
  const std::size_t passes = skyline_passes(settings);
  const bool parts_are_panes = settings.pattern().pattern.ends_with("pane_farm");
  const auto of_part = [&kernel,
                        passes = parts_are_panes ? 1 : passes](std::span<const Point> points) {
    return after_passes(passes, kernel, points);
  };
  const auto merge = [&kernel, passes](std::span<const Skyline> parts) {
    if (parts.size() == 1) return parts.front();
    std::size_t count = 0;
    for (const Skyline& part : parts) count += part.size();
    std::vector<Point> points;
    points.reserve(count);
    for (const Skyline& part : parts) points.insert(points.end(), part.begin(), part.end());
    return after_passes(passes, kernel, points);
  };
  Stream<Point> stream = trial_stream<Point>(settings);
  if (drops_nans) stream = stream.filter([](const Point& point) { return is_comparable(point); });

  const WindowSpec window = window_of(settings);
  if (window.axis == Axis::rows) {
    return stream.count_windows(window.length, window.slide).two_stage(of_part, merge);
  }
  return stream.time_windows(&Point::time, window.length, window.slide)
      .lateness(window.lateness)
      .origin(window.origin)
      .two_stage(of_part, merge);
}

std::string difference(Skyline actual, Skyline expected) {
  if (actual.size() != expected.size()) {
    return "the skyline has " + std::to_string(actual.size()) +
           " points, but the reference's has " + std::to_string(expected.size());
  }
  // A NaN would break the sort.
  if (!std::ranges::all_of(actual, is_comparable)) return "the skyline has a point with a NaN";
  std::ranges::sort(actual);
  std::ranges::sort(expected);
  return actual == expected ? "" : "the skyline has other points than the reference's";
}

}  // namespace

std::size_t skyline_passes(const Settings& settings) {
  return WorkloadKeys(settings, "skyline").count("passes");
}

Plan plan_skyline(const Settings& settings) {
  window_of(settings).check();
  return plan_application(job_of(kernel_of(settings), settings, false), settings);
}

Report run_skyline(const Settings& settings, const Columns& columns) {
  plan_skyline(settings);
  return run_and_check_skyline(kernel_of(settings), settings, columns);
}

Report run_and_check_skyline(const SkylineKernel& kernel, const Settings& settings,
                             const Columns& columns, const DriverFactory& peer) {
  const std::size_t dimensions = PointOptions(settings).dimensions;
  const PointInput input(settings, columns);

  double checked_windows = 0;
  double checked_points = 0;
  const ResultCheck<Point, Skyline> check{
      .fault =
          [&](std::span<const Point> window, const Skyline& result) {
            checked_windows += 1;
            checked_points += static_cast<double>(result.size());
            return difference(result, reference_skyline(window));
          },
      .number = [](const Skyline& result) { return static_cast<double>(result.size()); }};
  Report report = run_application(job_of(kernel, settings, !columns.empty()), input.lap(), check,
                                  /*slow_kernel=*/true, settings, peer);

  report.set("skyline_points",
             checked_windows > 0 ? std::optional(checked_points / checked_windows) : std::nullopt);
  report.set("pane_skyline_points",
             mean_pane_skyline(input.lap(), dimensions, window_of(settings), settings.pattern()));
  return report;
}

HEADRACE_WORKLOAD(skyline) {
  constexpr auto kMostColumns = static_cast<std::int64_t>(kMostDimensions);
  part.description = "The points of each window that no other point beats in every dimension.";
  part.is_window_query({plan_skyline, run_skyline}, kPointDefaults);
  part.default_for("pattern", "win_farm");
  part.trait("result", "points");
  part.trait("reads_files");
  part.trait("most_value_columns", kMostColumns);
  part.trait("value_columns_setting", "skyline.dimensions");
  part.trait("spaces_rows_without_times");
  part.trait("most_default_overlap", 1000);
  part.trait("slowest_rows_per_s", 5000);
  part.choice("distribution", names_in(kDistributions),
              "How the coordinates of a generated point depend on each other.")
      .by_default("independent")
      .unless("input.path");
  part.count("dimensions", 1, kMostColumns, "Coordinates of a generated point.")
      .by_default(6)
      .unless("input.path");
  part.count(
          "passes", 1, 1000,
          "How often a window's skyline is computed; a pane's is computed once. More passes give "
          "a window the weight that it has under a slower kernel.")
      .by_default(1);
  part.text("maximize", "The columns of input.values in which more is better, such as [a,b].")
      .trait("names_value_columns");
  part.columns = {
      {"skyline_points", "work", "Skyline size", "points", "number",
       "Mean size of the skylines of the windows that were checked."},
      {"pane_skyline_points", "work", "Pane skyline size", "points", "number",
       "Mean size of a pane's skyline."},
  };
}

}  // namespace headrace::detail
