#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "wiring.hpp"

namespace headrace::detail {

/// A graph whose stages get their nodes one after another.
struct StageLayout {
  StageLayout(const std::vector<StageFacts>& all, const GraphSettings& how)
      : stages(all), settings(how), options(how.pattern), shape(options) {}

  Exits add_key_farm(const StageFacts& facts, const std::vector<Exits>& inputs, std::size_t count,
                     const std::function<NodePtr(std::size_t)>& make) {
    const Exits workers = wiring.add_farm(prefix_of(facts), inputs, {Route::by_key, count}, make);
    const bool stays = is_sequential() || (shape.farm == Farm::by_source && count == 1);
    if (stays && options.chain) plan().fuse_if_senders_share_a_thread(workers.front());
    return workers;
  }

  [[nodiscard]] Shape shape_of(const StageFacts& facts) const {
    PatternOptions own = options;
    own.workers = facts.stage->workers.value_or(own.workers);
    Shape chosen(own);
    if (chosen.farm == Farm::by_key && !facts.as<WindowStage>()->is_keyed) chosen.replicas = 1;
    return chosen;
  }

  [[nodiscard]] std::size_t key_workers(const StageFacts& facts, bool is_keyed) const {
    return is_keyed && !is_sequential() ? facts.stage->workers.value_or(options.workers) : 1;
  }

  static std::string prefix_of(const StageFacts& facts) {
    return facts.is_only_window ? "" : facts.label + ".";
  }

  [[nodiscard]] bool is_sequential() const noexcept {
    return shape.farm == Farm::none && shape.stages == Stages::one;
  }
  [[nodiscard]] std::size_t index_of(const StageFacts& facts) const noexcept {
    return static_cast<std::size_t>(&facts - stages.data());
  }
  [[nodiscard]] const StageFacts& before(const StageFacts& facts) const {
    return stages[facts.inputs.front()];
  }
  [[nodiscard]] const Exits& input_of(const StageFacts& facts) const {
    return exits[facts.inputs.front()];
  }
  Plan& plan() noexcept { return wiring.plan(); }

  const std::vector<StageFacts>& stages;
  const GraphSettings& settings;
  const PatternOptions& options;
  const Shape shape;
  Wiring wiring{settings};
  std::vector<Exits> exits;  ///< of each stage so far
};

}  // namespace headrace::detail
