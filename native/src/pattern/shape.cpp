#include "shape.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "headrace/pattern/window_plan.hpp"
#include "headrace/platform/arguments.hpp"
#include "headrace/platform/limits.hpp"

namespace headrace::detail {
namespace {

struct Pattern {
  Farm farm;
  Stages stages;
  std::string_view description;
};

constexpr auto kPatterns = std::to_array<Named<Pattern>>({
    {"key_farm",
     {Farm::by_key, Stages::one,
      "Replicas of the window operator, each with its own share of the keys."}},
    {"seq", {Farm::none, Stages::one, "One window operator."}},
    {"win_farm", {Farm::by_window, Stages::one, "Replicas that take each key's windows in turn."}},
    {"pane_farm",
     {Farm::none, Stages::panes,
      "One stage computes the panes that windows share, and a second the windows."}},
    {"win_mapreduce",
     {Farm::none, Stages::map_reduce,
      "One stage computes shares of each window's tuples, and a second merges them."}},
    {"late_merge",
     {Farm::by_source, Stages::one,
      "Each thread aggregates the rows of its own source, and only closed slices are merged."}},
    {"win_farm.pane_farm",
     {Farm::by_window, Stages::panes, "A win_farm whose replicas are pane_farms."}},
    {"win_farm.win_mapreduce",
     {Farm::by_window, Stages::map_reduce, "A win_farm whose replicas are win_mapreduces."}},
    {"key_farm.pane_farm",
     {Farm::by_key, Stages::panes, "A key_farm whose replicas are pane_farms."}},
    {"key_farm.win_mapreduce",
     {Farm::by_key, Stages::map_reduce, "A key_farm whose replicas are win_mapreduces."}},
});

void set_heavy_stage(std::size_t& stage, const std::string& key, const PatternOptions& options) {
  if (stage > 1 && options.workers > 1 && stage != options.workers) {
    throw std::invalid_argument("workers and " + key + " both set the same stage of " +
                                options.pattern + ", but differ; give only one of them");
  }
  stage = std::max(stage, options.workers);
}

}  // namespace

std::vector<std::pair<std::string_view, std::string_view>> pattern_descriptions() {
  std::vector<std::pair<std::string_view, std::string_view>> all;
  all.reserve(kPatterns.size());
  for (const auto& [name, pattern] : kPatterns) all.emplace_back(name, pattern.description);
  return all;
}

Shape::Shape(const PatternOptions& options) {
  const Pattern pattern = find_named(kPatterns, "pattern", options.pattern);
  farm = pattern.farm;
  stages = pattern.stages;
  require_between("workers", static_cast<long long>(options.workers), 1, kMostWorkers);
  require_between("first_workers", static_cast<long long>(options.first_workers), 1, kMostWorkers);
  require_between("second_workers", static_cast<long long>(options.second_workers), 1,
                  kMostWorkers);
  require_between("fusion", options.fusion, 0, 2);
  require_between("inner_fusion", options.inner_fusion, 0, 2);
  if (farm != Farm::none) {
    replicas = options.workers;
    farm_fusion = options.fusion;
  }
  if (stages == Stages::one) return;
  first_workers = options.first_workers;
  second_workers = options.second_workers;
  stage_fusion = farm != Farm::none ? options.inner_fusion : options.fusion;
  if (farm == Farm::none && stages == Stages::panes) {
    set_heavy_stage(second_workers, "second_workers", options);
  } else if (farm == Farm::none) {
    set_heavy_stage(first_workers, "first_workers", options);
  }
  const std::size_t all = replicas * (first_workers + second_workers);
  require_between("the number of workers in all stages and replicas", static_cast<long long>(all),
                  1, kMostWorkersInAll);
}

}  // namespace headrace::detail
