#pragma once

#include <cstdint>

#include "headrace/part.hpp"

namespace headrace::detail {

class Columns;
class Plan;
class Settings;
struct QueryDefaults;
struct Report;

/// Both functions throw `std::invalid_argument` for a bad setting, and `Unsupported` for settings
/// that cannot work together.
struct Workload {
  Plan (*plan)(const Settings&) = nullptr;
  Report (*run)(const Settings&, const Columns&) = nullptr;
};

/// What a workload's own keys ask of a trial. The harness allows time for it.
struct Effort {
  double tuples = 0;    ///< or allocations, where the keys fix the work; a rough bound will do
  double set_up_s = 0;  ///< at the slowest
};

}  // namespace headrace::detail

namespace headrace {

class Application;

/// How many columns `input.values` and `input.texts` must name, and whether `input.time` is needed.
struct TableShape {
  std::int64_t values = 0;
  std::int64_t texts = 0;
  bool time = false;
};

/// python/headrace/_schema/workloads.py lists the traits that it may have.
struct WorkloadPart : Declaration {
  WorkloadPart() : Declaration("workload") {}

  /// Makes it an application.
  void builds(void (*function)(Application&)) {
    build = function;
    trait("kind", "application");
    // Any edge of its graph may be a split, or carry tuples that fit a slot.
    trait("multicasts");
    trait("small_tuples");
  }

  // An application that can take `input.path` calls one of these two.
  void reads_table(TableShape shape) {
    trait("reads_files");
    trait("value_columns", shape.values);
    trait("text_columns", shape.texts);
    trait("always_reads_times", shape.time);
  }
  void reads_lines() {
    trait("reads_files");
    trait("reads_lines");
  }

  // The rest is for built-in workloads that are not applications. They call one of these, or
  // `is_heap_benchmark`, to say what they are and how they run.
  void is_window_query(detail::Workload runs, const detail::QueryDefaults& usual);
  void is_stream(detail::Workload runs);

  void (*build)(Application&) = nullptr;
  detail::Workload workload;
  detail::Effort (*effort)(const detail::Settings&) = nullptr;
};

}  // namespace headrace

/// Begins a workload's declaration. workload.cpp must list a built-in one.
#define HEADRACE_WORKLOAD(name) HEADRACE_PART(WorkloadPart, name)
