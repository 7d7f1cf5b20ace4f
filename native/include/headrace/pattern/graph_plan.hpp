#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "headrace/graph/runner.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/stage.hpp"

namespace headrace::detail {

struct StepPlan;

struct GraphSettings {
  PatternOptions pattern;
  RunOptions run;
  Evaluation evaluation = Evaluation::automatic;

  /// The rows dropped as late are added here at each barrier and at the end. Only a run needs it.
  std::atomic<std::uint64_t>* late_rows = nullptr;

  /// If set, it is applied to each node of a stage's own making. Those send to one lane only.
  std::function<NodePtr(NodePtr)> wrap{};

  /// Whether a source waits for the others when its times are far ahead of theirs.
  bool aligns_sources = true;
};

/// A graph laid out as threads and channels, for one run.
class GraphPlan {
 public:
  /// Throws `std::invalid_argument` for a bad option or stage, and `Unsupported` for a bad
  /// combination.
  GraphPlan(std::vector<StagePtr> sinks, const GraphSettings& settings);

  [[nodiscard]] const Plan& plan() const noexcept;

  /// This plan must outlive the runner.
  [[nodiscard]] Runner start() const;

  /// The nodes of all its sink stages.
  [[nodiscard]] std::size_t sinks() const noexcept;

  /// Those of all window stages and window joins, in the order of the flow.
  [[nodiscard]] const std::vector<WindowSpec>& windows() const noexcept { return windows_; }

  /// Whether any stage gives rows their times, and so may drop some as late.
  [[nodiscard]] bool has_clock() const noexcept { return has_clock_; }

  /// The first stage that sees the order of its rows although that is unspecified; else empty.
  [[nodiscard]] const std::string& unordered_stage() const noexcept { return unordered_stage_; }

 private:
  std::vector<StagePtr> sinks_;  // the steps point into their stages
  RunOptions run_;
  std::shared_ptr<const StepPlan> steps_;
  std::vector<WindowSpec> windows_;
  std::string unordered_stage_;
  bool has_clock_ = false;
};

}  // namespace headrace::detail
