// Gives each stage of a graph its nodes. A node shares a thread only with all of its senders, so
// the threads form no circle, and since each takes from whichever channel has a message, full
// channels cannot make them wait for each other.

#include <algorithm>
#include <utility>

#include "clock_layout.hpp"
#include "late_merge.hpp"
#include "window_layout.hpp"

namespace headrace::detail {
namespace {

/// How far the arithmetic of any replica can reach beyond a row's time.
Position headroom_for(const WindowSpec& window, const Shape& shape) {
  const auto slides = static_cast<Position>(2 * shape.replicas *
                                            std::max(shape.first_workers, shape.second_workers));
  if (window.slide > (Position{1} << 61) / slides) {
    throw Unsupported("the slide is too long to be multiplied by this many workers in 64 bits");
  }
  return window.length + slides * window.slide;
}

class GraphLayout : StageLayout {
 public:
  GraphLayout(const std::vector<StageFacts>& all, const GraphSettings& how)
      : StageLayout(all, how) {}

  StepPlan build() {
    for (const StageFacts& facts : stages) {
      Exits nodes = facts.naming_refusals([&] {
        return std::visit([&](const auto& kind) { return add(facts, kind); }, facts.stage->kind);
      });
      if (facts.consumers.size() > 1) nodes = wiring.follow(nodes, SplitStep{}, "split");
      exits.push_back(std::move(nodes));
    }
    return wiring.finish();
  }

 private:
  Exits add(const StageFacts& facts, const SourceStage& source) {
    Exits nodes;
    for (std::size_t index = 0; index < source.count; ++index) {
      nodes.push_back(wiring.steps.add(numbered(facts.label, index, source.count),
                                       SourceStep{&source, index, settings.run.batch}));
      plan()[nodes.back()].external = true;
    }
    return nodes;
  }

  Exits add(const StageFacts& facts, const StatelessStage& stateless) {
    const Query::Factory make = wiring.wrapped(stateless.make);
    if (facts.stage->workers && !is_sequential()) {
      return wiring.add_farm(prefix_of(facts), {input_of(facts)},
                             {Route::round_robin, *facts.stage->workers},
                             [make](std::size_t /*replica*/) { return make(); });
    }
    Exits nodes = input_of(facts);
    if (facts.stage->name.empty()) return wiring.follow(nodes, PlainStep{make});
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      nodes[index] =
          wiring.add_after(nodes[index], numbered(facts.stage->name, index, nodes.size()),
                           PlainStep{make}, options.chain);
    }
    return nodes;
  }

  /// The rows stay where they are, and meet at the next node that has several senders.
  Exits add(const StageFacts& facts, const MergeStage& /*merge*/) {
    Exits nodes;
    for (const std::size_t input : facts.inputs) {
      for (const NodeId exit : wiring.follow(exits[input], PlainStep{}, facts.stage->name)) {
        nodes.push_back(exit);
      }
    }
    return nodes;
  }

  Exits add(const StageFacts& facts, const ClockStage& /*clock*/) {
    return clocks_.add(wiring, facts, input_of(facts));
  }

  Exits add(const StageFacts& facts, const KeyedStage& keyed) {
    const bool is_keyed = static_cast<bool>(keyed.inputs[0].make_router);
    std::size_t senders = 0;
    for (const std::size_t input : facts.inputs) senders = std::max(senders, exits[input].size());
    // Unlike keyed state, a join promises no order of a key's results, so any thread may send them.
    const bool stays_on_senders = shape.farm == Farm::by_source && keyed.join &&
                                  !facts.stage->workers && senders > 1 && senders >= shape.replicas;
    const std::size_t workers =
        stays_on_senders && is_keyed ? senders : key_workers(facts, is_keyed);
    std::vector<Exits> inputs;
    for (std::size_t index = 0; index < keyed.inputs.size(); ++index) {
      const KeyedStage::Input& input = keyed.inputs[index];
      Exits& nodes = inputs.emplace_back(exits[facts.inputs[index]]);
      if (workers > 1) {
        const auto make = [&input, workers] { return input.make_router(workers); };
        nodes = wiring.follow(nodes, PlainStep{wiring.wrapped_copy(make)});
      }
      if (input.type == nullptr) continue;
      nodes = wiring.follow(nodes, PlainStep{[&input] { return make_type_marker(input.type); }});
    }
    const Query::Factory make = wiring.wrapped(keyed.make);
    if (!stays_on_senders) {
      return add_key_farm(facts, inputs, workers,
                          [make](std::size_t /*replica*/) { return make(); });
    }
    inputs[0].insert(inputs[0].end(), inputs[1].begin(), inputs[1].end());
    return meet(wiring, inputs[0], facts.label, make, workers);
  }

  Exits add(const StageFacts& facts, const WindowStage& /*windows*/) {
    return add_windows(*this, clocks_, facts);
  }

  Exits add(const StageFacts& facts, const SinkStage& sink) {
    const auto copy = [&](std::size_t number) {
      ++wiring.steps.sinks;
      return wiring.wrapped_copy([&sink, number] { return sink.make(number); });
    };
    const Exits& input = input_of(facts);
    if (sink.is_copied && options.chain) {
      for (std::size_t index = 0; index < input.size(); ++index) {
        plan()[wiring.add_after(input[index], facts.label, PlainStep{copy(index)}, true)].external =
            true;
      }
    } else {
      plan()[wiring.gather(input, facts.label, copy(0), options.chain)].external = true;
    }
    return {};
  }

  [[nodiscard]] std::vector<Position> reaches() const {
    std::vector<Position> all;
    all.reserve(stages.size());
    for (const StageFacts& facts : stages) {
      all.push_back(facts.naming_refusals([&]() -> Position {
        if (const auto* windows = facts.as<WindowStage>()) {
          return headroom_for(windows->window, shape_of(facts));
        }
        return facts.follows_time() ? JoinRule(*facts.as<KeyedStage>()->join).headroom() : 0;
      }));
    }
    return all;
  }

  ClockLayout clocks_{stages, reaches(), settings};
};

}  // namespace

StepPlan lay_out_graph(const std::vector<StageFacts>& stages, const GraphSettings& settings) {
  return GraphLayout(stages, settings).build();
}

}  // namespace headrace::detail
