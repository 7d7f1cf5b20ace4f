#include "window_layout.hpp"

#include <algorithm>
#include <utility>

#include "headrace/window/last_row_times.hpp"
#include "late_merge.hpp"

namespace headrace::detail {
namespace {

/// Beyond this, two stacks are faster.
constexpr Position kMostSlidesToMergeAnew = 8;

class WindowLayout {
 public:
  WindowLayout(StageLayout& graph, const ClockLayout& clocks) : graph_(graph), clocks_(clocks) {}

  Exits add(const StageFacts& facts) {
    const WindowStage& windows = *facts.as<WindowStage>();
    Shape shape = graph_.shape_of(facts);
    const WindowFunction& function = function_of(windows, shape);
    WindowTask task(windows.window.windows());
    task.rows_have_positions = facts.follows_time();
    task.emits_partial = windows.window.partial;
    if (!facts.follows_time()) return add_count_windows(facts, shape, function, task);
    if (shape.farm == Farm::by_source) return add_late_merge(facts, shape.replicas, function, task);
    task.rows_in_order = has_sources_in_order(facts) && graph_.before(facts).is_one_sequence;
    Exits input = graph_.input_of(facts);
    const KeyCoding keys = encode(facts, input);
    return decode(facts, keys, add_pattern(facts, input, shape, function, task));
  }

 private:
  Exits add_count_windows(const StageFacts& facts, Shape shape, const WindowFunction& function,
                          WindowTask task) {
    Exits input = graph_.input_of(facts);
    const bool is_keyed = facts.as<WindowStage>()->is_keyed;
    const bool needs_row_times = any_later(facts, &StageFacts::follows_time);
    const bool senders_own_keys = is_fed_by_sources(facts) || input.size() == 1;
    if (shape.farm == Farm::by_source && (!senders_own_keys || input.size() < shape.replicas)) {
      shape.farm = Farm::by_key;
      if (!is_keyed) shape.replicas = 1;
    }
    // The emitters of other patterns number the rows, so each must see all of a key's.
    if (!needs_row_times && !shape.keeps_keys_whole() && !senders_own_keys) {
      input = {wiring_.gather(input, StageLayout::prefix_of(facts) + "gather", {}, options_.chain)};
    }
    const KeyCoding keys = encode(facts, input);
    if (needs_row_times) {
      const std::size_t workers = graph_.key_workers(facts, is_keyed);
      task.key_replicas = static_cast<KeyId>(workers);
      const Query::Factory make_decoder = decoder_of(facts, keys);
      return graph_.add_key_farm(facts, {input}, workers, [=, &function](std::size_t index) {
        WindowTask own = task;
        own.key_replica = static_cast<KeyId>(index);
        return combine(with_last_row_times(own, combine(function.single(own), make_decoder())),
                       make_key_remover(true));
      });
    }
    return decode(facts, keys,
                  shape.farm == Farm::by_source
                      ? wiring_.follow(input, WorkerStep{&function.single, task},
                                       StageLayout::prefix_of(facts) + "worker")
                      : add_pattern(facts, input, shape, function, task));
  }

  Exits add_pattern(const StageFacts& facts, const Exits& input, const Shape& shape,
                    const WindowFunction& function, const WindowTask& task) {
    const bool ordered = options_.ordered || any_later(facts, &StageFacts::sees_order);
    const Layout layout =
        lay_out(wiring_.steps, {task, function, shape, ordered, StageLayout::prefix_of(facts)});
    wiring_.connect(input, {layout.entry()});
    fuse(wiring_.steps, layout, shape, options_.chain);
    // A collector that orders nothing would only bring what follows it onto one thread.
    const auto* collector = std::get_if<CollectorStep>(&wiring_.steps.step_at(layout.exit()));
    Exits senders = wiring_.plan()[layout.exit()].inputs;
    if (collector == nullptr || collector->orders || senders.size() == 1 || !options_.chain ||
        is_lone_sink(graph_.stages[facts.consumers.front()])) {
      return {layout.exit()};
    }
    wiring_.plan().remove(layout.exit());
    return senders;
  }

  Exits add_late_merge(const StageFacts& facts, std::size_t workers, const WindowFunction& function,
                       const WindowTask& task) {
    Exits input = graph_.input_of(facts);
    WindowTask local = task;
    local.rows_in_order = has_sources_in_order(facts);
    const bool is_dealt = input.size() < workers;
    if (is_dealt) {
      local.rows_in_order = local.rows_in_order && input.size() == 1;
      input =
          wiring_.add_farm(StageLayout::prefix_of(facts), {input}, {Route::round_robin, workers},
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
    const std::string name = StageLayout::prefix_of(facts) + "late_merge";
    // Nothing else holds back sources that are not aligned: there is no channel to fill.
    const auto in_step = [&](const Exits& parts) {
      const bool may_drift =
          !graph_.settings.aligns_sources && !is_dealt && is_fed_by_sources(facts);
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
    return {wiring_.gather(input, StageLayout::prefix_of(facts) + "collector", make_time_sorter,
                           false)};
  }

  /// Puts the slicer in the place of the stages that it does itself. False if those are needed.
  bool slice_in_one_pass(const StageFacts& facts, const Slicing& slicing, bool is_dealt,
                         Exits& input) {
    const StageFacts* first = &facts;
    for (const bool is_replaced : {slicing.is_clock, slicing.is_map}) {
      if (!is_replaced) continue;
      first = &graph_.before(*first);
      if (is_dealt || !options_.chain || first->consumers.size() > 1) return false;
    }
    const auto make = [&slicing, windows = facts.as<WindowStage>()->window.windows(),
                       clock = slicing.is_clock
                                   ? clocks_.task_of(graph_.before(facts))
                                   : ClockTask{}] { return slicing.slicer(windows, clock); };
    if (first == &facts) {
      input = wiring_.follow(input, PlainStep{make});
      return true;
    }
    for (std::size_t index = 0; index < input.size(); ++index) {
      const Query::Factory aligner = slicing.is_clock ? clocks_.aligner_of(input[index]) : nullptr;
      wiring_.steps.step_at(input[index]) = PlainStep{};
      wiring_.steps.step_at(graph_.exits[graph_.index_of(*first)][index]) =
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

  const WindowFunction& function_of(const WindowStage& windows, const Shape& shape) {
    WindowFunction& function =
        wiring_.steps.functions.emplace_back(windows.function(graph_.settings.evaluation));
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
      if (!graph_.settings.wrap || !*part) continue;
      *part = [make = *part, wrap = graph_.settings.wrap](const WindowTask& task) {
        return wrap(make(task));
      };
    }
    return function;
  }

  /// Time windows and joins take their rows in any order.
  [[nodiscard]] bool is_order_seen_after(const StageFacts& facts) const {
    return std::ranges::any_of(facts.consumers, [this](std::size_t index) {
      const StageFacts& next = graph_.stages[index];
      if (next.keeps_state()) return next.sees_order() && !next.follows_time();
      return is_lone_sink(next) ? options_.ordered : is_order_seen_after(next);
    });
  }

  [[nodiscard]] bool is_lone_sink(const StageFacts& facts) const noexcept {
    const auto* sink = facts.as<SinkStage>();
    return sink != nullptr && !(sink->is_copied && options_.chain);
  }

  [[nodiscard]] bool is_fed_by_sources(const StageFacts& facts) const {
    return graph_.before(facts).shuffled_by.empty() && !graph_.before(facts).is_merged;
  }

  [[nodiscard]] bool has_sources_in_order(const StageFacts& facts) const {
    return is_fed_by_sources(facts) && graph_.before(facts).lateness == 0;
  }

  [[nodiscard]] bool any_later(const StageFacts& facts,
                               bool (StageFacts::*holds)() const noexcept) const {
    return std::ranges::any_of(facts.later,
                               [&](std::size_t index) { return (graph_.stages[index].*holds)(); });
  }

  StageLayout& graph_;
  const ClockLayout& clocks_;
  Wiring& wiring_ = graph_.wiring;
  const PatternOptions& options_ = graph_.options;
};

}  // namespace

Exits add_windows(StageLayout& graph, const ClockLayout& clocks, const StageFacts& facts) {
  return WindowLayout(graph, clocks).add(facts);
}

}  // namespace headrace::detail
