#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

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
  BuiltApplication(const Settings& settings, const Columns* columns)
      : BuiltApplication(settings, columns, settings.sources()) {}
  BuiltApplication(const Settings& settings, const Columns* columns, std::size_t sources);
  BuiltApplication(const BuiltApplication&) = delete;
  BuiltApplication& operator=(const BuiltApplication&) = delete;
  ~BuiltApplication() = default;

  const ApplicationDescription* operator->() const noexcept { return &built_; }
  [[nodiscard]] const Lap& lap() const noexcept { return lap_; }
  [[nodiscard]] std::size_t sources() const noexcept { return context_.sources; }

  /// Each source's share of the lap.
  [[nodiscard]] std::span<const Lap> shares() const noexcept { return shares_->parts(); }

  [[nodiscard]] Tolerance tolerance() const {
    return {built_.relative_tolerance, built_.absolute_tolerance};
  }

  /// Its graph between sources and sinks. Only the latest plan may be started.
  [[nodiscard]] GraphPlan plan(GraphSettings how, Query::SourceFactory source, SinkStage sink);

 private:
  void check() const;
  void deal_lap();

  bool is_loaded_;
  ApplicationContext context_;
  ApplicationDescription built_;
  Lap lap_;
  std::unique_ptr<SplitLap> shares_;
};

}  // namespace headrace::detail
