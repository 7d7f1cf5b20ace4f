#pragma once

// What follows from a graph's structure alone, whatever the options.

#include <cstddef>
#include <set>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "headrace/pattern/stage.hpp"
#include "headrace/platform/arguments.hpp"

namespace headrace::detail {

/// A stage and the rows that leave it. Other stages are known by their places in the list.
struct StageFacts {
  template <class Kind>
  [[nodiscard]] const Kind* as() const noexcept {
    return std::get_if<Kind>(&stage->kind);
  }

  [[nodiscard]] bool keeps_state() const noexcept {
    return as<WindowStage>() != nullptr || as<KeyedStage>() != nullptr;
  }

  /// Whether it needs times, and keeps its state until the watermark has passed.
  [[nodiscard]] bool follows_time() const noexcept;

  /// Whether its results can depend on the order of its input.
  [[nodiscard]] bool sees_order() const noexcept;

  /// Runs `action`, and puts this stage's name before the reason of a refusal.
  template <class Action>
  auto naming_refusals(Action action) const {
    if (is_only_window) return action();
    try {
      return action();
    } catch (const Unsupported& refusal) {
      throw Unsupported("stage \"" + label + "\": " + refusal.what());
    } catch (const std::invalid_argument& refusal) {
      throw std::invalid_argument("stage \"" + label + "\": " + refusal.what());
    }
  }

  const Stage* stage = nullptr;
  std::string label;            ///< its name, with a number if others have it too
  bool is_only_window = false;  ///< a query's, which needs no name
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> consumers;  ///< one that takes the rows twice is here twice
  std::set<std::size_t> later;         ///< all that its rows lead to

  /// The first stage that took the rows off their sources' paths; empty if none has.
  std::string shuffled_by;
  bool is_merged = false;
  bool is_one_sequence = true;  ///< whose order no option changes

  std::string timed_by;  ///< a clock that some of the rows have passed; empty if none has
  std::string why_no_times;
  Position lateness = 0;  ///< the largest of any clock so far

  bool stamps_reach_a_sink = false;  ///< other than by way of a watermark
};

/// In the order of the flow. Throws `std::invalid_argument` for a stage that cannot run.
std::vector<StageFacts> examine_stages(const std::vector<StagePtr>& sinks);

}  // namespace headrace::detail
