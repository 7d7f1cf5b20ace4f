#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "application/digest.hpp"
#include "headrace/application/description.hpp"
#include "headrace/pattern/graph_plan.hpp"
#include "trial/lap.hpp"
#include "trial/settings.hpp"
#include "workload.hpp"

namespace headrace::detail {

/// What an application's `build` function made. It borrows `settings` and `columns`.
class BuiltApplication {
 public:
  /// Without `columns` it is only planned, and has no input. Throws `std::invalid_argument` for
  /// what is wrong with it.
  BuiltApplication(const Settings& settings, const Columns* columns);
  BuiltApplication(const BuiltApplication&) = delete;
  BuiltApplication& operator=(const BuiltApplication&) = delete;
  ~BuiltApplication() = default;

  const ApplicationDescription* operator->() const noexcept { return &built_; }
  [[nodiscard]] const Lap& lap() const noexcept { return lap_; }
  [[nodiscard]] Tolerance tolerance() const {
    return {built_.relative_tolerance, built_.absolute_tolerance};
  }

  /// Its graph between two nodes. Only the latest plan may be started.
  [[nodiscard]] GraphPlan plan(GraphSettings how, Query::SourceFactory source, Query::Factory sink);

 private:
  void check() const;

  bool is_loaded_;
  ApplicationContext context_;
  ApplicationDescription built_;
  Lap lap_;
};

}  // namespace headrace::detail
