#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "headrace/graph/runner.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/query.hpp"

namespace headrace::detail {

struct StepPlan;

/// A query laid out as a pattern.
class WindowPlan {
 public:
  /// Throws `std::invalid_argument` for a bad option and `Unsupported` for a bad combination.
  WindowPlan(Query query, const PatternOptions& pattern, RunOptions run);

  [[nodiscard]] const Plan& plan() const noexcept;

  /// This plan must outlive the runner.
  [[nodiscard]] Runner start() const;

 private:
  [[nodiscard]] NodePtr make_node(std::size_t recipe) const;
  [[nodiscard]] NodePtr make_feed(std::size_t source, std::size_t stages_before) const;

  Query query_;
  RunOptions run_;
  std::shared_ptr<const StepPlan> steps_;
  Position time_headroom_ = 0;
  std::size_t source_block_ = 1;
};

/// Each pattern's name, and what it is.
std::vector<std::pair<std::string_view, std::string_view>> pattern_descriptions();

}  // namespace headrace::detail
