// Gives each stage of a graph its nodes. A node shares a thread only with all of its senders, so
// the threads form no circle, and since each takes from whichever channel has a message, full
// channels cannot make them wait for each other.

#include <algorithm>
#include <utility>

#include "clock_layout.hpp"
#include "headrace/window/last_row_times.hpp"
#include "late_merge.hpp"

namespace headrace::detail {
namespace {

/// Beyond this, two stacks are faster.
constexpr Position kMostSlidesToMergeAnew = 8;

/// How far the arithmetic of any replica can reach beyond a row's time.
Position headroom_for(const WindowSpec& window, const Shape& shape) {
  const auto slides = static_cast<Position>(2 * shape.replicas *
                                            std::max(shape.first_workers, shape.second_workers));
  if (window.slide > (Position{1} << 61) / slides) {
    throw Unsupported("the slide is too long to be multiplied by this many workers in 64 bits");
  }
  return window.length + slides * window.slide;
}

class GraphLayout {
 public:
  GraphLayout(const std::vector<StageFacts>& stages, const GraphSettings& settings)
      : stages_(stages), settings_(settings), options_(settings.pattern), shape_(options_) {}

  StepPlan build() {
    for (const StageFacts& facts : stages_) {
      Exits exits = facts.naming_refusals([&] {
        return std::visit([&](const auto& kind) { return add(facts, kind); }, facts.stage->kind);
      });
      if (facts.consumers.size() > 1) exits = wiring_.follow(exits, SplitStep{}, "split");
      exits_.push_back(std::move(exits));
    }
    return wiring_.finish();
  }

 private:
  Exits add(const StageFacts& facts, const SourceStage& source) {
    Exits exits;
    for (std::size_t index = 0; index < source.count; ++index) {
      exits.push_back(wiring_.steps.add(numbered(facts.label, index, source.count),
                                        SourceStep{&source.make, index, settings_.run.batch}));
      plan()[exits.back()].external = true;
    }
    return exits;
  }

  Exits add(const StageFacts& facts, const StatelessStage& stateless) {
    const Query::Factory make = wiring_.wrapped(stateless.make);
    if (facts.stage->workers && !is_sequential()) {
      return wiring_.add_farm(prefix_of(facts), {input_of(facts)},
                              {Route::round_robin, *facts.stage->workers},
                              [make](std::size_t /*replica*/) { return make(); });
    }
    Exits exits = input_of(facts);
    if (facts.stage->name.empty()) return wiring_.follow(exits, PlainStep{make});
    for (std::size_t index = 0; index < exits.size(); ++index) {
      exits[index] =
          wiring_.add_after(exits[index], numbered(facts.stage->name, index, exits.size()),
                            PlainStep{make}, options_.chain);
    }
    return exits;
  }

  /// The rows stay where they are, and meet at the next node that has several senders.
  Exits add(const StageFacts& facts, const MergeStage& /*merge*/) {
    Exits exits;
    for (const std::size_t input : facts.inputs) {
      for (const NodeId exit : wiring_.follow(exits_[input], PlainStep{}, facts.stage->name)) {
        exits.push_back(exit);
      }
    }
    return exits;
  }

  Exits add(const StageFacts& facts, const ClockStage& /*clock*/) {
    return clocks_.add(wiring_, facts, input_of(facts));
  }

  Exits add(const StageFacts& facts, const KeyedStage& keyed) {
    const bool is_keyed = static_cast<bool>(keyed.inputs[0].make_router);
    std::size_t senders = 0;
    for (const std::size_t input : facts.inputs) senders = std::max(senders, exits_[input].size());
    // Unlike keyed state, a join promises no order of a key's results, so any thread may send them.
    const bool stays_on_senders = shape_.farm == Farm::by_source && keyed.join &&
                                  !facts.stage->workers && senders > 1 &&
                                  senders >= shape_.replicas;
    const std::size_t workers =
        stays_on_senders && is_keyed ? senders : key_workers(facts, is_keyed);
    std::vector<Exits> inputs;
    for (std::size_t index = 0; index < keyed.inputs.size(); ++index) {
      const KeyedStage::Input& input = keyed.inputs[index];
      Exits& exits = inputs.emplace_back(exits_[facts.inputs[index]]);
      if (workers > 1) {
        const auto make = [&input, workers] { return input.make_router(workers); };
        exits = wiring_.follow(exits, PlainStep{wiring_.wrapped_copy(make)});
      }
      if (input.type == nullptr) continue;
      exits = wiring_.follow(exits, PlainStep{[&input] { return make_type_marker(input.type); }});
    }
    const Query::Factory make = wiring_.wrapped(keyed.make);
    if (!stays_on_senders) {
      return add_key_farm(facts, inputs, workers,
                          [make](std::size_t /*replica*/) { return make(); });
    }
    inputs[0].insert(inputs[0].end(), inputs[1].begin(), inputs[1].end());
    return meet(wiring_, inputs[0], facts.label, make, workers);
  }

  Exits add(const StageFacts& facts, const WindowStage& windows) {
    Shape shape = shape_of(facts);
    const WindowFunction& function = function_of(windows, shape);
    WindowTask task(windows.window.windows());
    task.rows_have_positions = facts.follows_time();
    task.emits_partial = windows.window.partial;
    if (!facts.follows_time()) return add_count_windows(facts, shape, function, task);
    if (shape.farm == Farm::by_source) return add_late_merge(facts, shape.replicas, function, task);
    task.rows_in_order = has_sources_in_order(facts) && before(facts).is_one_sequence;
    Exits input = input_of(facts);
    const KeyCoding keys = encode(facts, input);
    return decode(facts, keys, add_pattern(facts, input, shape, function, task));
  }

  Exits add(const StageFacts& facts, const SinkStage& sink) {
    const auto copy = [&](std::size_t number) {
      ++wiring_.steps.sinks;
      return wiring_.wrapped_copy([&sink, number] { return sink.make(number); });
    };
    const Exits& input = input_of(facts);
    if (sink.is_copied && options_.chain) {
      for (std::size_t index = 0; index < input.size(); ++index) {
        plan()[wiring_.add_after(input[index], facts.label, PlainStep{copy(index)}, true)]
            .external = true;
      }
    } else {
      plan()[wiring_.gather(input, facts.label, copy(0), options_.chain)].external = true;
    }
    return {};
  }

  Exits add_count_windows(const StageFacts& facts, Shape shape, const WindowFunction& function,
                          WindowTask task) {
    Exits input = input_of(facts);
    const bool is_keyed = facts.as<WindowStage>()->is_keyed;
    const bool needs_row_times = any_later(facts, &StageFacts::follows_time);
    const bool senders_own_keys = is_fed_by_sources(facts) || input.size() == 1;
    if (shape.farm == Farm::by_source && (!senders_own_keys || input.size() < shape.replicas)) {
      shape.farm = Farm::by_key;
      if (!is_keyed) shape.replicas = 1;
    }
    // The emitters of other patterns number the rows, so each must see all of a key's.
    if (!needs_row_times && !shape.keeps_keys_whole() && !senders_own_keys) {
      input = {wiring_.gather(input, prefix_of(facts) + "gather", {}, options_.chain)};
    }
    const KeyCoding keys = encode(facts, input);
    if (needs_row_times) {
      const std::size_t workers = key_workers(facts, is_keyed);
      task.key_replicas = static_cast<KeyId>(workers);
      const Query::Factory make_decoder = decoder_of(facts, keys);
      return add_key_farm(facts, {input}, workers, [=, &function](std::size_t index) {
        WindowTask own = task;
        own.key_replica = static_cast<KeyId>(index);
        return combine(with_last_row_times(own, combine(function.single(own), make_decoder())),
                       make_key_remover(true));
      });
    }
    return decode(
        facts, keys,
        shape.farm == Farm::by_source
            ? wiring_.follow(input, WorkerStep{&function.single, task}, prefix_of(facts) + "worker")
            : add_pattern(facts, input, shape, function, task));
  }

  Exits add_pattern(const StageFacts& facts, const Exits& input, const Shape& shape,
                    const WindowFunction& function, const WindowTask& task) {
    const bool ordered = options_.ordered || any_later(facts, &StageFacts::sees_order);
    const Layout layout =
        lay_out(wiring_.steps, {task, function, shape, ordered, prefix_of(facts)});
    wiring_.connect(input, {layout.entry()});
    fuse(wiring_.steps, layout, shape, options_.chain);
    // A collector that orders nothing would only bring what follows it onto one thread.
    const auto* collector = std::get_if<CollectorStep>(&wiring_.steps.step_at(layout.exit()));
    Exits senders = plan()[layout.exit()].inputs;
    if (collector == nullptr || collector->orders || senders.size() == 1 || !options_.chain ||
        is_lone_sink(stages_[facts.consumers.front()])) {
      return {layout.exit()};
    }
    plan().remove(layout.exit());
    return senders;
  }

  Exits add_late_merge(const StageFacts& facts, std::size_t workers, const WindowFunction& function,
                       const WindowTask& task) {
    Exits input = input_of(facts);
    WindowTask local = task;
    local.rows_in_order = has_sources_in_order(facts);
    const bool is_dealt = input.size() < workers;
    if (is_dealt) {
      local.rows_in_order = local.rows_in_order && input.size() == 1;
      input = wiring_.add_farm(prefix_of(facts), {input}, {Route::round_robin, workers},
                               [](std::size_t /*replica*/) { return nullptr; });
    }
    const bool is_one_pass =
        function.one_pass && slice_in_one_pass(facts, *function.one_pass, is_dealt, input);
    const KeyCoding keys =
        is_one_pass ? facts.as<WindowStage>()->key_coding(1, false) : encode(facts, input);
    const auto finished = [make_decoder = decoder_of(facts, keys)](NodePtr windows) {
      return combine(std::move(windows),
                     make_decoder ? combine(make_decoder(), make_key_remover(true)) : nullptr);
    };
    const std::string name = prefix_of(facts) + "late_merge";
    // Nothing else holds back sources that are not aligned: there is no channel to fill.
    const auto in_step = [&](const Exits& parts) {
      const bool may_drift = !settings_.aligns_sources && !is_dealt && is_fed_by_sources(facts);
      return may_drift && parts.size() > 1 ? keep_in_step(wiring_, parts) : parts;
    };
    if (const auto& slicing = is_one_pass ? function.one_pass : function.by_ids) {
      const bool finishes = slicing->finisher && facts.as<WindowStage>()->decode &&
                            task.windows.overlap() <= kMostSlidesToMergeAnew;
      const auto make_slicer = [&slicing, task] { return slicing->slicer(task.windows, {}); };
      if (!is_one_pass) input = wiring_.follow(input, PlainStep{make_slicer});
      input = merge_slices(
          wiring_, in_step(input), name, *slicing, task.windows, [=, &slicing, &function] {
            if (finishes) return slicing->finisher(task.windows);
            return finished(
                combine(slicing->unpacker(keys.dictionary.get()), function.second(task)));
          });
    } else if (input.size() == 1) {
      return wiring_.follow(
          input, PlainStep{[=, &function] { return finished(function.single(local)); }}, name);
    } else {
      input = wiring_.follow(input, WorkerStep{&function.first, panes_of(local)});
      const auto make_last = [=, &function] {
        return finished(combine(make_time_sorter(), function.second(task)));
      };
      input = meet(wiring_, in_step(input), name, make_last, 1);
    }
    if (input.size() == 1 || !is_order_seen_after(facts)) return input;
    return {wiring_.gather(input, prefix_of(facts) + "collector", make_time_sorter, false)};
  }

  /// Puts the slicer in the place of the stages that it does itself. False if those are needed.
  bool slice_in_one_pass(const StageFacts& facts, const Slicing& slicing, bool is_dealt,
                         Exits& input) {
    const StageFacts* first = &facts;
    for (const bool is_replaced : {slicing.is_clock, slicing.is_map}) {
      if (!is_replaced) continue;
      first = &before(*first);
      if (is_dealt || !options_.chain || first->consumers.size() > 1) return false;
    }
    const auto make = [&slicing, windows = facts.as<WindowStage>()->window.windows(),
                       clock = slicing.is_clock ? clocks_.task_of(before(facts)) : ClockTask{}] {
      return slicing.slicer(windows, clock);
    };
    if (first == &facts) {
      input = wiring_.follow(input, PlainStep{make});
      return true;
    }
    for (std::size_t index = 0; index < input.size(); ++index) {
      const Query::Factory aligner = slicing.is_clock ? clocks_.aligner_of(input[index]) : nullptr;
      wiring_.steps.step_at(input[index]) = PlainStep{};
      wiring_.steps.step_at(exits_[index_of(*first)][index]) =
          PlainStep{[=] { return combine(make(), aligner ? aligner() : nullptr); }};
    }
    return true;
  }

  KeyCoding encode(const StageFacts& facts, Exits& input) {
    KeyCoding keys = facts.as<WindowStage>()->key_coding(input.size(), is_fed_by_sources(facts));
    if (keys.make_encoder)
      input = wiring_.follow(input, PlainStep{wiring_.wrapped_copy(keys.make_encoder)});
    return keys;
  }

  /// Empty if the results keep their keys and bounds as columns.
  [[nodiscard]] Query::Factory decoder_of(const StageFacts& facts, const KeyCoding& keys) const {
    const auto& decode = facts.as<WindowStage>()->decode;
    if (!decode) return {};
    Deliveries::Decoder* const own = keys.dictionary ? &keys.dictionary->add_decoder() : nullptr;
    return wiring_.wrapped_copy(
        [&decode, all = keys.dictionary, own] { return decode(all.get(), own); });
  }

  Exits decode(const StageFacts& facts, const KeyCoding& keys, Exits results) {
    for (NodeId& exit : results) {
      const Query::Factory make_decoder = decoder_of(facts, keys);
      if (!make_decoder) break;
      const auto make = [make_decoder, by_time = facts.follows_time()] {
        return combine(make_decoder(), make_key_remover(by_time));
      };
      exit = wiring_.add_after(exit, "", PlainStep{make}, true);
    }
    return results;
  }

  Exits add_key_farm(const StageFacts& facts, const std::vector<Exits>& inputs, std::size_t count,
                     const std::function<NodePtr(std::size_t)>& make) {
    const Exits workers = wiring_.add_farm(prefix_of(facts), inputs, {Route::by_key, count}, make);
    const bool stays = is_sequential() || (shape_.farm == Farm::by_source && count == 1);
    if (stays && options_.chain) plan().fuse_if_senders_share_a_thread(workers.front());
    return workers;
  }

  [[nodiscard]] Shape shape_of(const StageFacts& facts) const {
    PatternOptions own = options_;
    own.workers = facts.stage->workers.value_or(own.workers);
    Shape shape(own);
    if (shape.farm == Farm::by_key && !facts.as<WindowStage>()->is_keyed) shape.replicas = 1;
    return shape;
  }

  [[nodiscard]] std::size_t key_workers(const StageFacts& facts, bool is_keyed) const {
    return is_keyed && !is_sequential() ? facts.stage->workers.value_or(options_.workers) : 1;
  }

  const WindowFunction& function_of(const WindowStage& windows, const Shape& shape) {
    WindowFunction& function =
        wiring_.steps.functions.emplace_back(windows.function(settings_.evaluation));
    const bool merges_late = shape.farm == Farm::by_source && windows.window.axis == Axis::time;
    if (windows.window.sessions && (merges_late || !shape.keeps_keys_whole())) {
      throw Unsupported(options_.pattern + " shares out windows by their bounds, and those of a " +
                        "session follow from all its key's rows; use seq or key_farm");
    }
    if ((merges_late || shape.stages != Stages::one) && !function.first) {
      throw Unsupported(options_.pattern + " computes a window from its parts, and this function " +
                        "cannot be split; use seq, key_farm or win_farm");
    }
    for (OperatorFactory* part : {&function.single, &function.first, &function.second}) {
      if (!settings_.wrap || !*part) continue;
      *part = [make = *part, wrap = settings_.wrap](const WindowTask& task) {
        return wrap(make(task));
      };
    }
    return function;
  }

  [[nodiscard]] std::vector<Position> reaches() const {
    std::vector<Position> all;
    all.reserve(stages_.size());
    for (const StageFacts& facts : stages_) {
      all.push_back(facts.naming_refusals([&]() -> Position {
        if (const auto* windows = facts.as<WindowStage>()) {
          return headroom_for(windows->window, shape_of(facts));
        }
        return facts.follows_time() ? JoinRule(*facts.as<KeyedStage>()->join).headroom() : 0;
      }));
    }
    return all;
  }

  /// Time windows and joins take their rows in any order.
  [[nodiscard]] bool is_order_seen_after(const StageFacts& facts) const {
    return std::ranges::any_of(facts.consumers, [this](std::size_t index) {
      const StageFacts& next = stages_[index];
      if (next.keeps_state()) return next.sees_order() && !next.follows_time();
      return is_lone_sink(next) ? options_.ordered : is_order_seen_after(next);
    });
  }

  [[nodiscard]] bool is_lone_sink(const StageFacts& facts) const noexcept {
    const auto* sink = facts.as<SinkStage>();
    return sink != nullptr && !(sink->is_copied && options_.chain);
  }

  [[nodiscard]] bool is_fed_by_sources(const StageFacts& facts) const {
    return before(facts).shuffled_by.empty() && !before(facts).is_merged;
  }

  [[nodiscard]] bool has_sources_in_order(const StageFacts& facts) const {
    return is_fed_by_sources(facts) && before(facts).lateness == 0;
  }

  [[nodiscard]] bool any_later(const StageFacts& facts,
                               bool (StageFacts::*holds)() const noexcept) const {
    return std::ranges::any_of(facts.later,
                               [&](std::size_t index) { return (stages_[index].*holds)(); });
  }

  static std::string prefix_of(const StageFacts& facts) {
    return facts.is_only_window ? "" : facts.label + ".";
  }

  [[nodiscard]] bool is_sequential() const noexcept {
    return shape_.farm == Farm::none && shape_.stages == Stages::one;
  }
  [[nodiscard]] std::size_t index_of(const StageFacts& facts) const noexcept {
    return static_cast<std::size_t>(&facts - stages_.data());
  }
  [[nodiscard]] const StageFacts& before(const StageFacts& facts) const {
    return stages_[facts.inputs.front()];
  }
  [[nodiscard]] const Exits& input_of(const StageFacts& facts) const {
    return exits_[facts.inputs.front()];
  }
  Plan& plan() noexcept { return wiring_.plan(); }

  const std::vector<StageFacts>& stages_;
  const GraphSettings& settings_;
  const PatternOptions& options_;
  const Shape shape_;
  Wiring wiring_{settings_};
  ClockLayout clocks_{stages_, reaches(), settings_};
  std::vector<Exits> exits_;  // of each stage
};

}  // namespace

StepPlan lay_out_graph(const std::vector<StageFacts>& stages, const GraphSettings& settings) {
  return GraphLayout(stages, settings).build();
}

}  // namespace headrace::detail
