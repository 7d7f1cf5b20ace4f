#include <algorithm>
#include <cmath>
#include <functional>
#include <sstream>

#include "kernel/loading.hpp"
#include "sum/number_input.hpp"
#include "trial/window_trial.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

Query kernel_query(WindowFunction function, const Settings& settings) {
  Query query = number_query(settings);
  query.function = std::move(function);
  return query;
}

std::string difference_from_sequential(double actual, double expected, double tolerance) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return "";
  const double scale = std::max(std::abs(actual), std::abs(expected));
  if (std::isfinite(scale) && std::abs(actual - expected) <= tolerance * scale) return "";
  std::ostringstream text;
  text.precision(17);
  text << "the kernel gave " << actual << ", but " << expected
       << " when run on that window alone; it must not depend on other windows or on how a window "
          "is split, beyond kernel.tolerance";
  return text.str();
}

double value_in(double result) { return result; }
double value_in(const Session<double>& session) { return session.value; }

template <class Result>
Report run_and_check_kernel(const ErasedKernel& kernel, WindowWork work, const Settings& settings) {
  const double tolerance = WorkloadKeys(settings, "kernel").number("tolerance");
  const ResultCheck<std::byte, Result> check{
      .fault =
          [&](std::span<const std::byte> window, const Result& result) {
            return difference_from_sequential(value_in(result), kernel.sequential(window),
                                              tolerance);
          },
      .number = [](const Result& result) { return value_in(result); }};
  return run_and_check(std::move(work), settings, check, std::identity{});
}

/// Runs none of the user's code: `kernel.splits` says whether it has two stages.
Plan plan_kernel(const Settings& settings) {
  const OperatorFactory never_called = [](const WindowTask& /*task*/) { return NodePtr(); };
  const OperatorFactory stage = settings.get("kernel.splits", true) ? never_called : nullptr;
  return plan_window_trial(kernel_query({never_called, stage, stage}, settings), settings);
}

Report run_kernel(const Settings& settings, const Columns& columns) {
  plan_kernel(settings);
  const ErasedKernel kernel = load_kernel(settings);
  Query query = kernel_query(kernel.function, settings);
  const NumberInput input(*kernel.tuple, query.window, settings, columns);
  auto* run = run_and_check_kernel<double>;
  if (query.window.sessions) {
    query.function.single = kernel.over_sessions;
    run = run_and_check_kernel<Session<double>>;
  }
  Report report = run(kernel,
                      {.query = std::move(query),
                       .lap = input.lap(),
                       .splits_by_key = true,
                       .slow_kernel = kernel.takes_windows},
                      settings);
  report.set("kernel_compiler", settings.find<std::string>("kernel.compiler"));
  return report;
}

}  // namespace

HEADRACE_WORKLOAD(kernel) {
  part.description = "A user's own window function, which `workload` names by its file.";
  part.is_window_query({plan_kernel, run_kernel}, kNumberDefaults);
  part.ignored_keys = {"evaluation"};
  part.trait("result", "value");
  part.trait("has_sessions");
  part.trait("reads_files");
  part.trait("most_value_columns", 16);
  part.trait("slowest_rows_per_s", 20'000);
  part.number(
          "tolerance", 0, 1,
          "The share by which a result may differ from that of the kernel's own sequential run.")
      .by_default(1e-9)
      .trait("keeps_work");
}

}  // namespace headrace::detail
