#include "workload.hpp"

#include <string>

#include "application/application_trial.hpp"

namespace headrace {
namespace {

/// In the largest unit that keeps it whole.
std::string spelt_time(Nanos time) {
  if (time % kSecond == 0) return std::to_string(time / kSecond) + "s";
  if (time % kMillisecond == 0) return std::to_string(time / kMillisecond) + "ms";
  if (time % kMicrosecond == 0) return std::to_string(time / kMicrosecond) + "us";
  return std::to_string(time) + "ns";
}

}  // namespace

void WorkloadPart::is_window_query(detail::Workload runs, const detail::QueryDefaults& usual) {
  const auto measure = [&](std::int64_t extent) {
    return usual.window.axis == detail::Axis::time ? KeyValue(spelt_time(extent)) : extent;
  };
  workload = runs;
  default_for("window.length", measure(usual.window.length));
  default_for("window.slide", measure(usual.window.slide));
  default_for("time_step", spelt_time(usual.time_step));
  trait("keyed", usual.keys.has_value());
  if (usual.keys) default_for("keys", std::int64_t{*usual.keys});
}

void WorkloadPart::is_stream(detail::Workload runs) {
  workload = runs;
  trait("kind", "stream");
  // The papers pass a tuple at a time.
  default_for("batch", 1);
  default_for("capacity", 4096);
}

}  // namespace headrace

namespace headrace::detail {

const Registry<WorkloadPart>& workload_parts() {
  // Their keys are the columns of results in this order.
  static const Registry<WorkloadPart> all(
      "workload",
      {
          HEADRACE_BUILT_IN(WorkloadPart, sum),         HEADRACE_BUILT_IN(WorkloadPart, ysb),
          HEADRACE_BUILT_IN(WorkloadPart, algotrader),  HEADRACE_BUILT_IN(WorkloadPart, skyline),
          HEADRACE_BUILT_IN(WorkloadPart, multicast),   HEADRACE_BUILT_IN(WorkloadPart, channel),
          HEADRACE_BUILT_IN(WorkloadPart, pipeline),    HEADRACE_BUILT_IN(WorkloadPart, ring),
          HEADRACE_BUILT_IN(WorkloadPart, video),       HEADRACE_BUILT_IN(WorkloadPart, kernel),
          HEADRACE_BUILT_IN(WorkloadPart, protocol),    HEADRACE_BUILT_IN(WorkloadPart, signatures),
          HEADRACE_BUILT_IN(WorkloadPart, recycle),     HEADRACE_BUILT_IN(WorkloadPart, larson),
          HEADRACE_BUILT_IN(WorkloadPart, consume),     HEADRACE_BUILT_IN(WorkloadPart, knary),
          HEADRACE_BUILT_IN(WorkloadPart, shell_model), HEADRACE_BUILT_IN(WorkloadPart, lookup),
          HEADRACE_BUILT_IN(WorkloadPart, wordcount),   HEADRACE_BUILT_IN(WorkloadPart, spike),
          HEADRACE_BUILT_IN(WorkloadPart, fraud),       HEADRACE_BUILT_IN(WorkloadPart, nexmark),
      });
  return all;
}

const WorkloadPart& workload_part_of(const Settings& settings) {
  return workload_parts().find_usable(settings.get<std::string>("workload", ""));
}

Workload workload_of(const Settings& settings) {
  const WorkloadPart& part = workload_part_of(settings);
  if (part.build == nullptr) return part.workload;
  return {plan_application_trial, [](const Settings& given, const Columns& columns) {
            return run_application_trial(given, columns);
          }};
}

Effort effort_of(const Settings& settings) {
  const WorkloadPart& part = workload_part_of(settings);
  if (part.build != nullptr) return effort_of_application(settings);
  return part.effort != nullptr ? part.effort(settings) : Effort{};
}

std::optional<std::size_t> WorkloadKeys::find_count(std::string_view key) const {
  if (!read(key).has(key)) return std::nullopt;
  return count(key);
}

KeyValues WorkloadKeys::read(std::string_view key) const {
  return KeyValues(part_, settings_.keys_of(part_, key));
}

}  // namespace headrace::detail
