#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "headrace/graph/plan.hpp"
#include "headrace/part.hpp"
#include "headrace/platform/registry.hpp"
#include "trial/query_defaults.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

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

/// python/headrace/_schema/workloads.py lists the traits that it may have.
struct WorkloadPart : Declaration {
  WorkloadPart() : Declaration("workload") {}

  // It calls one of these, or `is_heap_benchmark`, to say what it is and how it runs.
  void is_window_query(detail::Workload runs, const detail::QueryDefaults& usual);
  void is_stream(detail::Workload runs);

  detail::Workload workload;
  detail::Effort (*effort)(const detail::Settings&) = nullptr;
};

}  // namespace headrace

/// Begins a workload's declaration, which workload.cpp must list.
#define HEADRACE_WORKLOAD(name) HEADRACE_PART(WorkloadPart, name)

namespace headrace::detail {

const Registry<WorkloadPart>& workload_parts();

/// The workload that `settings` name.
Workload workload_of(const Settings& settings);
Effort effort_of(const Settings& settings);

/// A workload's own keys, with their declared defaults and ranges. Only those that are asked for
/// count as read. It borrows `settings`.
class WorkloadKeys {
 public:
  WorkloadKeys(const Settings& settings, std::string_view workload)
      : settings_(settings), part_(workload_parts().find_usable(workload)) {}

  [[nodiscard]] bool flag(std::string_view key) const { return read(key).flag(key); }
  [[nodiscard]] double number(std::string_view key) const { return read(key).number(key); }
  [[nodiscard]] std::string choice(std::string_view key) const { return read(key).choice(key); }

  /// `Count` must hold the key's range.
  template <class Count = std::size_t>
  [[nodiscard]] Count count(std::string_view key) const {
    return static_cast<Count>(read(key).count(key));
  }

  /// For a key without a default.
  [[nodiscard]] std::optional<std::size_t> find_count(std::string_view key) const;

 private:
  [[nodiscard]] KeyValues read(std::string_view key) const;

  const Settings& settings_;
  const WorkloadPart& part_;
};

}  // namespace headrace::detail
