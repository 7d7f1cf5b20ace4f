#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "headrace/window/alignment.hpp"
#include "headrace/window/event_time.hpp"
#include "wiring.hpp"

namespace headrace::detail {

/// Gives each clock stage its nodes, and keeps the sources whose rows meet in step.
class ClockLayout {
 public:
  /// `reaches` says how far the arithmetic of each stage can reach beyond a row's time.
  ClockLayout(const std::vector<StageFacts>& stages, std::vector<Position> reaches,
              const GraphSettings& settings);

  Exits add(Wiring& wiring, const StageFacts& facts, Exits input);

  [[nodiscard]] ClockTask task_of(const StageFacts& clock) const;

  /// For a node that `add` gave, in case another takes over its clock. It may make nothing.
  [[nodiscard]] const Query::Factory& aligner_of(NodeId node) const { return aligners_.at(node); }

 private:
  /// Clocks whose rows meet in a stage that follows time, and so do their partners'.
  struct Group {
    std::shared_ptr<AlignedSources> progress = std::make_shared<AlignedSources>();
    std::map<NodeId, std::size_t> number_of_source;
  };

  [[nodiscard]] std::size_t index_of(const StageFacts& facts) const noexcept {
    return static_cast<std::size_t>(&facts - stages_.data());
  }

  const std::vector<StageFacts>& stages_;
  const std::vector<Position> reaches_;
  const GraphSettings& settings_;
  std::vector<std::size_t> group_of_;  // each stage
  std::map<std::size_t, Group> groups_;
  std::map<NodeId, Query::Factory> aligners_;
};

}  // namespace headrace::detail
