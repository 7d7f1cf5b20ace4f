#include "sum/sum.hpp"

#include <algorithm>
#include <utility>

#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/pattern/window_plan.hpp"
#include "headrace/window/values.hpp"
#include "sum/input.hpp"
#include "sum/reference.hpp"
#include "trial/audit.hpp"
#include "trial/window_trial.hpp"

namespace headrace::detail {
namespace {

// Checking a sample reads all the rows of its window.
constexpr double kRowsToCheck = 1e6;
constexpr double kFewestSamples = 16;
constexpr double kMostSamples = 1024;

std::string aggregate_of(const Settings& settings) {
  return settings.get<std::string>("aggregate", "sum");
}

std::size_t samples_for(const Lap& lap, const WindowSpec& window) {
  auto rows = static_cast<double>(window.length);
  if (window.axis == Axis::time) {
    rows *= static_cast<double>(lap.values.size()) / static_cast<double>(lap.time_shift) /
            lap.key_count;
  }
  return static_cast<std::size_t>(std::clamp(kRowsToCheck / rows, kFewestSamples, kMostSamples));
}

void keep(KeptResults& kept, const Batch& batch, const WindowSpec& window) {
  for (std::size_t row = 0; row < batch.size; ++row) {
    kept.keys.push_back(batch.keys[row]);
    kept.starts.push_back(batch.positions[row] + 1 - window.length);
    kept.values.push_back(batch.tuples_as<Cell>()[row].real());
  }
}

/// Empty if the run agrees with the reference.
std::string find_fault(const Audit<Cell>& audit, const WindowRun& run, const SumInput& input,
                       const WindowSpec& window, const Settings& settings) {
  std::vector<SumReference> references;
  WindowTally expected(settings.get<std::uint64_t>("seed", 1));
  std::uint64_t late_rows = 0;
  for (const Lap& lap : input.of_sources()) {
    const std::uint64_t tuples = run.tuples_of_source[references.size()];
    const SumReference& reference = references.emplace_back(lap, tuples, window);
    reference.add_windows_to(expected);
    late_rows += reference.late_rows();
  }
  if (std::string fault = audit.tally().difference_from(expected); !fault.empty()) return fault;
  if (run.late_rows != late_rows) {
    return "wrong result: " + std::to_string(run.late_rows) +
           " rows were dropped as late, but the reference drops " + std::to_string(late_rows);
  }
  for (const auto& sample : audit.samples()) {
    const SumReference& reference = references[sample.key % references.size()];
    const std::string fault = check_aggregate(
        aggregate_of(settings), reference.window(sample.key, sample.last), sample.result.real());
    if (fault.empty()) continue;
    return "wrong result: in the window of key " + std::to_string(sample.key) + " that starts at " +
           std::to_string(sample.last + 1 - window.length) + ", " + fault;
  }
  return run.emptiness;
}

}  // namespace

Query sum_query(const Settings& settings) {
  Query query;
  query.sources = settings.get<std::size_t>("sources", 1);
  query.window = settings.window({.length = 1000, .slide = 25});
  use_builtin_aggregate(query, aggregate_of(settings), ValueKind::real,
                        evaluation_named(settings.get<std::string>("evaluation", "auto")));
  return query;
}

Plan plan_sum(const Settings& settings) {
  SumInput::check(settings);
  [[maybe_unused]] const Schedule checked(settings);
  return WindowPlan(sum_query(settings), settings.pattern(), settings.run()).plan();
}

Report run_sum(const Settings& settings, const Columns& columns) {
  plan_sum(settings);
  return run_and_check_sum(sum_query(settings), settings, columns);
}

Report run_and_check_sum(Query query, const Settings& settings, const Columns& columns) {
  const WindowSpec window = query.window;
  const SumInput input(settings, columns, window);
  Schedule schedule(settings);
  if (schedule.duration || schedule.tuples) {
    schedule.fill = input.tuples_to_fill(window);
  } else {
    schedule.tuples = input.whole().values.size();
    schedule.warmup = 0;
  }

  Audit<Cell> audit(settings.get<std::uint64_t>("seed", 1), samples_for(input.whole(), window));
  std::optional<KeptResults> kept;
  if (settings.get("keep_results", false)) kept.emplace();
  WindowJob job{
      .query = std::move(query),
      .schedule = schedule,
      .rows_of_source = {},
      .supply =
          [&](std::size_t source) { return make_lap_supply(input.of_sources()[source], window); },
      .take_results =
          [&](const Batch& batch) {
            audit.add(batch);
            if (kept) keep(*kept, batch, window);
          }};
  for (const Lap& lap : input.of_sources()) job.rows_of_source.push_back(lap.values.size());

  WindowRun run = run_window_job(std::move(job), settings);
  run.report.set_verdict(find_fault(audit, run, input, window, settings));
  run.report.results = std::move(kept);
  return std::move(run.report);
}

}  // namespace headrace::detail
