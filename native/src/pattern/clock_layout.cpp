#include "clock_layout.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "headrace/window/event_clock.hpp"

namespace headrace::detail {
namespace {

constexpr Position kMostHeadroom = Position{1} << 62;

/// Sources that keep step should seldom wait. Under late_merge they are faster, and a lead costs
/// only slices.
constexpr std::size_t kRowsOfLead = std::size_t{1} << 14;
constexpr std::size_t kRowsOfSlicedLead = std::size_t{1} << 18;

}  // namespace

ClockLayout::ClockLayout(const std::vector<StageFacts>& stages, std::vector<Position> reaches,
                         const GraphSettings& settings)
    : stages_(stages), reaches_(std::move(reaches)), settings_(settings), group_of_(stages.size()) {
  std::iota(group_of_.begin(), group_of_.end(), 0);
  for (const StageFacts& facts : stages_) {
    if (facts.as<ClockStage>() == nullptr) continue;
    for (const std::size_t index : facts.later) {
      if (!stages_[index].follows_time()) continue;
      const std::size_t joined = group_of_[index];
      const std::size_t own = group_of_[index_of(facts)];
      std::ranges::replace(group_of_, joined, own);
    }
  }
}

Exits ClockLayout::add(Wiring& wiring, const StageFacts& facts, Exits input) {
  const Query::Factory read_times = wiring.wrapped(facts.as<ClockStage>()->read_times);
  const ClockTask task = task_of(facts);
  const std::size_t lead =
      Shape(settings_.pattern).farm == Farm::by_source ? kRowsOfSlicedLead : kRowsOfLead;
  Group& group = groups_[group_of_[index_of(facts)]];
  for (NodeId& exit : input) {
    NodeId source = exit;
    while (!wiring.plan()[source].inputs.empty()) source = wiring.plan()[source].inputs.front();
    const auto [own, is_new] = group.number_of_source.try_emplace(source, group.progress->size());
    if (is_new && settings_.aligns_sources) group.progress->emplace_back();
    const auto aligner = [all = group.progress, number = own->second, lead] {
      return all->size() > 1 ? make_aligner(all, number, lead) : nullptr;
    };
    const auto make = [=] {
      return combine(combine(read_times(), make_event_clock(task)), aligner());
    };
    exit = wiring.add_after(exit, "", PlainStep{make}, true);
    aligners_[exit] = aligner;
  }
  return input;
}

ClockTask ClockLayout::task_of(const StageFacts& clock) const {
  ClockTask task{.windows = {},
                 .lateness = clock.lateness,
                 .keeps_row_stamps = clock.stamps_reach_a_sink,
                 .late_rows = settings_.late_rows};
  for (const std::size_t index : clock.later) {
    const StageFacts& later = stages_[index];
    if (!later.follows_time()) continue;
    const auto* windows = later.as<WindowStage>();
    task.windows.push_back(windows != nullptr ? windows->window.windows()
                                              : JoinRule(*later.as<KeyedStage>()->join).expiries());
    if (reaches_[index] > kMostHeadroom - task.headroom) {
      throw Unsupported("the windows and intervals after it are together too long for 64 bits");
    }
    task.headroom += reaches_[index];
  }
  return task;
}

}  // namespace headrace::detail
