#include "sum/sum.hpp"

#include <functional>
#include <utility>
#include <vector>

#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/window/values.hpp"
#include "sum/naive_aggregate.hpp"
#include "sum/number_input.hpp"
#include "sum/scaled_values.hpp"
#include "trial/window_trial.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

constexpr const char* kUsualAggregate = "sum";

std::string aggregate_of(const Settings& settings) {
  return settings.get<std::string>("aggregate", kUsualAggregate);
}

}  // namespace

Query sum_query(const Settings& settings) {
  Query query = number_query(settings);
  use_builtin_aggregate(query, aggregate_of(settings), ValueKind::real,
                        evaluation_named(settings.get<std::string>("evaluation", "auto")));
  return query;
}

Plan plan_sum(const Settings& settings) { return plan_window_trial(sum_query(settings), settings); }

Report run_sum(const Settings& settings, const Columns& columns) {
  plan_sum(settings);
  return run_and_check_sum(sum_query(settings), settings, columns);
}

Report run_and_check_sum(Query query, const Settings& settings, const Columns& columns,
                         const DriverFactory& peer) {
  const std::string aggregate = aggregate_of(settings);
  const ScaledValues scaled(columns, aggregate);
  const NumberInput input(kTupleType<double>, query.window, settings, scaled.columns());
  const auto number = [&](const Cell& result) { return scaled.original_result(result.real()); };
  const ResultCheck<double, Cell> check{
      .fault =
          [&](std::span<const double> window, const Cell& result) {
            return check_aggregate(aggregate, scaled.original_values(window), number(result));
          },
      .number = number};
  // Ties in time have an order only within a source, and `first` and `last` depend on it.
  return run_and_check(
      {.query = std::move(query), .lap = input.lap(), .splits_by_key = true, .peer = peer},
      settings, check, std::identity{});
}

HEADRACE_WORKLOAD(sum) {
  part.description = "One aggregate of a float over each key's count or time windows.";
  part.is_window_query({plan_sum, run_sum}, kNumberDefaults);
  part.default_for("aggregate", kUsualAggregate);
  part.trait("takes_aggregate");
  part.trait("reads_files");
  part.trait("skips_missing_values");
  part.trait("shares_slices");
  part.trait("small_tuples");
}

}  // namespace headrace::detail
