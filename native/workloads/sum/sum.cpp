#include "sum/sum.hpp"

#include <algorithm>
#include <functional>
#include <sstream>
#include <utility>
#include <vector>

#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/pattern/builtin_several.hpp"
#include "sum/naive_aggregate.hpp"
#include "sum/number_input.hpp"
#include "sum/scaled_values.hpp"
#include "trial/window_trial.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

constexpr const char* kUsualAggregate = "sum";

/// Several have commas between them.
std::vector<std::string> aggregates_of(const Settings& settings) {
  std::istringstream list(settings.get<std::string>("aggregate", kUsualAggregate) + ",");
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

template <class Result>
Report run_and_check_cells(WindowWork work, const Settings& settings, const ScaledValues& scaled) {
  const std::vector<std::string> aggregates = aggregates_of(settings);
  const auto number = [&](const Result& result, std::size_t place) {
    return scaled.original_result(aggregates[place], cells_of(result)[place].real());
  };
  const ResultCheck<double, Result> check{
      .fault =
          [&](std::span<const double> window, const Result& result) {
            std::string fault;
            for (std::size_t place = 0; place < aggregates.size() && fault.empty(); ++place) {
              fault = check_aggregate(aggregates[place], scaled.original_values(window),
                                      number(result, place));
            }
            return fault;
          },
      .add_numbers =
          [&](const Result& result, std::vector<double>& numbers) {
            for (std::size_t place = 0; place < aggregates.size(); ++place) {
              numbers.push_back(number(result, place));
            }
          }};
  return run_and_check(std::move(work), settings, check, std::identity{});
}

}  // namespace

Query sum_query(const Settings& settings) {
  Query query = number_query(settings);
  const std::vector<std::string> aggregates = aggregates_of(settings);
  const Evaluation evaluation = evaluation_named(settings.get<std::string>("evaluation", "auto"));
  if (aggregates.size() == 1) {
    use_builtin_aggregate(query, aggregates.front(), ValueKind::real, evaluation);
  } else {
    use_builtin_aggregates(query, aggregates, evaluation);
  }
  return query;
}

Plan plan_sum(const Settings& settings) { return plan_window_trial(sum_query(settings), settings); }

Report run_sum(const Settings& settings, const Columns& columns) {
  plan_sum(settings);
  return run_and_check_sum(sum_query(settings), settings, columns);
}

Report run_and_check_sum(Query query, const Settings& settings, const Columns& columns,
                         const DriverFactory& peer) {
  const std::vector<std::string> aggregates = aggregates_of(settings);
  const ScaledValues scaled(columns, aggregates);
  const NumberInput input(kTupleType<double>, query.window, settings, scaled.columns());
  const bool is_one = aggregates.size() == 1;
  auto* run = is_one ? run_and_check_cells<Cell> : run_and_check_cells<SeveralCells>;
  if (query.window.sessions) {
    run = is_one ? run_and_check_cells<Session<Cell>> : run_and_check_cells<Session<SeveralCells>>;
  }
  // Ties in time have an order only within a source, and `first` and `last` depend on it.
  const bool by_key =
      query.window.sessions || std::ranges::any_of(aggregates, [](const std::string& name) {
        return name == "first" || name == "last";
      });
  return run({.query = std::move(query), .lap = input.lap(), .splits_by_key = by_key, .peer = peer},
             settings, scaled);
}

HEADRACE_WORKLOAD(sum) {
  part.description = "Aggregates of a float over each key's count, time or session windows.";
  part.is_window_query({plan_sum, run_sum}, kNumberDefaults);
  part.default_for("aggregate", kUsualAggregate);
  part.trait("takes_aggregate");
  part.trait("has_sessions");
  part.trait("reads_files");
  part.trait("skips_missing_values");
  part.trait("shares_slices");
  part.trait("small_tuples");
}

}  // namespace headrace::detail
