#include "shape.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "headrace/platform/arguments.hpp"
#include "headrace/platform/limits.hpp"

namespace headrace::detail {
namespace {

constexpr auto kPatterns = std::to_array<Named<std::pair<Farm, Stages>>>({
    {"key_farm", {Farm::by_key, Stages::one}},
    {"seq", {Farm::none, Stages::one}},
    {"win_farm", {Farm::by_window, Stages::one}},
    {"pane_farm", {Farm::none, Stages::panes}},
    {"win_mapreduce", {Farm::none, Stages::map_reduce}},
    {"win_farm.pane_farm", {Farm::by_window, Stages::panes}},
    {"win_farm.win_mapreduce", {Farm::by_window, Stages::map_reduce}},
    {"key_farm.pane_farm", {Farm::by_key, Stages::panes}},
    {"key_farm.win_mapreduce", {Farm::by_key, Stages::map_reduce}},
});

void set_heavy_stage(std::size_t& stage, const std::string& key, const PatternOptions& options) {
  if (stage > 1 && options.workers > 1 && stage != options.workers) {
    throw std::invalid_argument("workers and " + key + " both set the same stage of " +
                                options.pattern + ", but differ; give only one of them");
  }
  stage = std::max(stage, options.workers);
}

}  // namespace

Shape::Shape(const PatternOptions& options) {
  std::tie(farm, stages) = find_named(kPatterns, "pattern", options.pattern);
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
