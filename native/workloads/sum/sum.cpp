#include "sum/sum.hpp"

#include <functional>
#include <utility>
#include <vector>

#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/window/values.hpp"
#include "sum/naive_aggregate.hpp"
#include "trial/generated.hpp"
#include "trial/window_trial.hpp"

namespace headrace::detail {
namespace {

Generator generator_for(const Settings& settings) { return {settings, 2836, kMicrosecond}; }

std::string aggregate_of(const Settings& settings) {
  return settings.get<std::string>("aggregate", "sum");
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
  generator_for(settings);
  return plan_window_trial(sum_query(settings), settings);
}

Report run_sum(const Settings& settings, const Columns& columns) {
  plan_sum(settings);
  return run_and_check_sum(sum_query(settings), settings, columns);
}

Report run_and_check_sum(Query query, const Settings& settings, const Columns& columns,
                         const OutsideRunner& outside) {
  const bool needs_times = query.window.axis == Axis::time || settings.find<double>("speedup");
  Generator generator = generator_for(settings);
  std::vector<KeyId> keys;
  std::vector<double> values;
  std::vector<Position> times;
  if (columns.empty()) {
    if (generator.key_count() > 1) keys = generator.draw_keys();
    values.resize(generator.rows());
    for (double& value : values) value = static_cast<double>(generator.random() % 10'000) / 100;
    if (needs_times) times = generator.times();
  }

  Lap lap;
  lap.set_tuples(columns.get<double>("values", values));
  if (needs_times) lap.set_times(columns.get<Position>("times", times));
  lap.nanos_per_tick = settings.get("tick_ns", 1.0);
  lap.keys = columns.get<KeyId>("keys", keys);
  lap.key_count = lap.keys.empty() ? 1 : generator.key_count();
  lap.sends_columns = true;

  const ResultCheck<double, Cell> check{
      .fault =
          [aggregate = aggregate_of(settings)](std::span<const double> window, const Cell& result) {
            return check_aggregate(aggregate, {window.begin(), window.end()}, result.real());
          },
      .number = &Cell::real};
  // Ties in time have an order only within a source, and `first` and `last` depend on it.
  return run_and_check(
      {.query = std::move(query), .lap = lap, .splits_by_key = true, .run_outside = outside},
      settings, check, std::identity{});
}

}  // namespace headrace::detail
