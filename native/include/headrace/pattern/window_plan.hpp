#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "headrace/pattern/graph_plan.hpp"
#include "headrace/pattern/query.hpp"

namespace headrace::detail {

/// The plan of a graph that is one query. Its sources are not aligned, since they are a trial's,
/// which keep to a schedule.
class WindowPlan : public GraphPlan {
 public:
  WindowPlan(const Query& query, const PatternOptions& pattern, const RunOptions& run);
};

/// Each pattern's name, and what it is.
std::vector<std::pair<std::string_view, std::string_view>> pattern_descriptions();

}  // namespace headrace::detail
