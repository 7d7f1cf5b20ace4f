#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "headrace/application/workload_part.hpp"
#include "headrace/graph/plan.hpp"
#include "headrace/platform/registry.hpp"
#include "trial/query_defaults.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

const Registry<WorkloadPart>& workload_parts();

/// The workload that `settings` name.
const WorkloadPart& workload_part_of(const Settings& settings);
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
  [[nodiscard]] Nanos time(std::string_view key) const { return read(key).time(key); }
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
