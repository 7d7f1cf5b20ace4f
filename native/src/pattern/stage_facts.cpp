#include "stage_facts.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

#include "headrace/platform/limits.hpp"

namespace headrace::detail {
namespace {

constexpr long long kMostSources = 256;

using Facts = std::vector<StageFacts>;

std::string in_quotes(const std::string& label) { return '"' + label + '"'; }

std::size_t add_after_inputs(const Stage& stage, Facts& all) {
  const auto known = std::ranges::find(all, &stage, &StageFacts::stage);
  if (known != all.end()) return static_cast<std::size_t>(known - all.begin());
  StageFacts facts;
  facts.stage = &stage;
  for (const StagePtr& input : stage.inputs) facts.inputs.push_back(add_after_inputs(*input, all));
  for (const std::size_t input : facts.inputs) all[input].consumers.push_back(all.size());
  all.push_back(std::move(facts));
  return all.size() - 1;
}

void give_labels(Facts& all) {
  std::map<std::string, int> uses;
  for (const StageFacts& facts : all) ++uses[facts.stage->name];
  const bool has_one_state = std::ranges::count_if(all, &StageFacts::keeps_state) == 1;
  std::map<std::string, int> numbers;
  for (StageFacts& facts : all) {
    const std::string& name = facts.stage->name;
    facts.label = uses[name] > 1 ? name + std::to_string(++numbers[name]) : name;
    facts.is_only_window = has_one_state && facts.keeps_state() && name == "window";
  }
}

void inherit(StageFacts& facts, const StageFacts& input) {
  for (const auto text :
       {&StageFacts::shuffled_by, &StageFacts::timed_by, &StageFacts::why_no_times}) {
    if ((facts.*text).empty()) facts.*text = input.*text;
  }
  facts.is_merged = facts.is_merged || input.is_merged || facts.inputs.size() > 1;
  facts.is_one_sequence = facts.inputs.size() == 1 && input.is_one_sequence;
  facts.lateness = std::max(facts.lateness, input.lateness);
}

void check_workers(const StageFacts& facts) {
  if (!facts.stage->workers) return;
  if (!facts.keeps_state() && facts.as<StatelessStage>() == nullptr) {
    throw std::invalid_argument(
        "it runs where its input does, and takes no parallelism(); for several sources, use "
        "sources()");
  }
  require_between("parallelism", static_cast<long long>(*facts.stage->workers), 1, kMostWorkers);
}

void start_clock(StageFacts& facts, const ClockStage& clock) {
  require_between("the lateness", clock.lateness, 0, std::numeric_limits<Position>::max());
  if (!facts.timed_by.empty()) {
    throw std::invalid_argument("its rows have their times already, from stage " +
                                in_quotes(facts.timed_by) + "; give no other function of time");
  }
  if (!facts.shuffled_by.empty()) {
    throw std::invalid_argument(
        "which rows are late would depend on the workers of stage " + in_quotes(facts.shuffled_by) +
        "; call event_time() before that stage, and give no function of time after it");
  }
  facts.timed_by = facts.label;
  facts.why_no_times.clear();
  facts.lateness = clock.lateness;
}

void follow_rows(StageFacts& facts) {
  check_workers(facts);
  if (facts.follows_time() && !facts.why_no_times.empty()) {
    throw std::invalid_argument("windows and joins by time need times, but " + facts.why_no_times);
  }
  if (const auto* source = facts.as<SourceStage>()) {
    require_between("sources", static_cast<long long>(source->count), 1, kMostSources);
    facts.is_one_sequence = source->count == 1;
    facts.why_no_times = "the rows of " + in_quotes(facts.label) +
                         " have none; call event_time() before any keyed or parallel stage";
  } else if (const auto* clock = facts.as<ClockStage>()) {
    start_clock(facts, *clock);
  } else if (const auto* windows = facts.as<WindowStage>()) {
    windows->window.check();
    facts.is_one_sequence = !windows->is_keyed;
    if (windows->window.partial) {
      facts.why_no_times = "the incomplete windows of " + in_quotes(facts.label) +
                           " have no last row, and so no time; leave out partial()";
    }
  } else if (const auto* keyed = facts.as<KeyedStage>()) {
    if (keyed->join) keyed->join->check();
    if (keyed->inputs.front().make_router) facts.is_one_sequence = false;
  } else if (facts.stage->workers) {
    facts.is_one_sequence = false;
  }
  if (facts.shuffled_by.empty() && (facts.keeps_state() || facts.stage->workers)) {
    facts.shuffled_by = facts.label;
  }
}

void look_ahead(StageFacts& facts, const Facts& all) {
  facts.stamps_reach_a_sink = facts.consumers.empty();
  for (const std::size_t index : facts.consumers) {
    const StageFacts& consumer = all[index];
    facts.later.insert(index);
    facts.later.insert(consumer.later.begin(), consumer.later.end());
    const bool drops_stamps = consumer.follows_time() && consumer.as<WindowStage>() != nullptr;
    if (consumer.stamps_reach_a_sink && !drops_stamps) facts.stamps_reach_a_sink = true;
  }
}

}  // namespace

bool StageFacts::follows_time() const noexcept {
  if (const auto* windows = as<WindowStage>()) return windows->window.axis == Axis::time;
  const auto* keyed = as<KeyedStage>();
  return keyed != nullptr && keyed->join && keyed->join->kind != JoinSpec::Kind::unbounded;
}

bool StageFacts::sees_order() const noexcept {
  if (const auto* windows = as<WindowStage>()) return windows->sees_order || !follows_time();
  const auto* keyed = as<KeyedStage>();
  return keyed != nullptr && !keyed->join;
}

std::vector<StageFacts> examine_stages(const std::vector<StagePtr>& sinks) {
  Facts all;
  for (const StagePtr& sink : sinks) add_after_inputs(*sink, all);
  give_labels(all);
  for (StageFacts& facts : all) {
    for (const std::size_t input : facts.inputs) inherit(facts, all[input]);
    facts.naming_refusals([&] { follow_rows(facts); });
  }
  for (StageFacts& facts : all | std::views::reverse) look_ahead(facts, all);
  return all;
}

}  // namespace headrace::detail
