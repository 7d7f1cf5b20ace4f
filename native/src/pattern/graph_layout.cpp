// Gives each stage of a graph its nodes. A node shares a thread only with all of its senders, so
// the threads form no circle, and since each takes from whichever channel has a message, full
// channels cannot make them wait for each other.

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "emitters.hpp"
#include "headrace/window/alignment.hpp"
#include "headrace/window/event_clock.hpp"
#include "headrace/window/last_row_times.hpp"
#include "planner.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kLargestScatteredBlock = std::size_t{1} << 16;
constexpr Position kMostHeadroom = Position{1} << 62;

/// The nodes from which a stage's rows leave. Each has one receiver, unless it is a split.
using Exits = std::vector<NodeId>;

/// How far the arithmetic of any replica can reach beyond a row's time.
Position headroom_for(const WindowSpec& window, const Shape& shape) {
  const auto slides = static_cast<Position>(2 * shape.replicas *
                                            std::max(shape.first_workers, shape.second_workers));
  if (window.slide > (Position{1} << 61) / slides) {
    throw Unsupported("the slide is too long to be multiplied by this many workers in 64 bits");
  }
  return window.length + slides * window.slide;
}

/// Changes what a batch says of itself, and touches no row.
template <class Change>
NodePtr make_relabeller(Change change) {
  struct Relabeller final : Node {
    explicit Relabeller(Change change) : change(change) {}

    void process(const Batch& batch) override {
      Batch changed = batch;
      change(changed);
      out().send(changed);
    }

    Change change;
  };
  return std::make_unique<Relabeller>(change);
}

NodePtr make_key_remover(bool keeps_positions) {
  return make_relabeller([keeps_positions](Batch& batch) {
    batch.keys = nullptr;
    batch.key_limit = 1;
    if (!keeps_positions) batch.positions = nullptr;
  });
}

class GraphLayout {
 public:
  GraphLayout(const std::vector<StageFacts>& stages, const GraphSettings& settings)
      : stages_(stages), settings_(settings), options_(settings.pattern), shape_(options_) {}

  StepPlan build() {
    for (const StageFacts& facts : stages_) {
      reaches_.push_back(facts.naming_refusals([&] { return reach_of(facts); }));
    }
    group_clocks();
    for (const StageFacts& facts : stages_) {
      Exits exits = facts.naming_refusals([&] {
        return std::visit([&](const auto& kind) { return add(facts, kind); }, facts.stage->kind);
      });
      if (facts.consumers.size() > 1) exits = follow(exits, SplitStep{}, "split");
      exits_.push_back(std::move(exits));
    }
    share_allocators_in_splits();
    if (options_.chain) fit_blocks_to_emitters();
    return std::move(steps_);
  }

 private:
  struct ClockGroup {
    std::shared_ptr<AlignedSources> progress = std::make_shared<AlignedSources>();
    std::map<NodeId, std::size_t> number_of_source;
  };

  Exits add(const StageFacts& facts, const SourceStage& source) {
    Exits exits;
    for (std::size_t index = 0; index < source.count; ++index) {
      exits.push_back(steps_.add(numbered(facts.label, index, source.count),
                                 SourceStep{&source.make, index, settings_.run.batch}));
      plan()[exits.back()].external = true;
    }
    return exits;
  }

  Exits add(const StageFacts& facts, const StatelessStage& stateless) {
    const Query::Factory make = wrapped(stateless.make);
    if (facts.stage->workers && !is_sequential()) {
      return add_farm(facts, {input_of(facts)}, {Route::round_robin, *facts.stage->workers},
                      [make](std::size_t /*replica*/) { return make(); });
    }
    Exits exits = input_of(facts);
    for (std::size_t index = 0; index < exits.size(); ++index) {
      exits[index] = add_after(exits[index], numbered(facts.stage->name, index, exits.size()),
                               PlainStep{make}, options_.chain);
    }
    return exits;
  }

  /// The rows stay where they are, and meet at the next node that has several senders.
  Exits add(const StageFacts& facts, const MergeStage& /*merge*/) {
    Exits exits;
    for (const std::size_t input : facts.inputs) {
      for (const NodeId exit : follow(exits_[input], PlainStep{}, facts.stage->name)) {
        exits.push_back(exit);
      }
    }
    return exits;
  }

  Exits add(const StageFacts& facts, const ClockStage& clock) {
    const auto make_clock = [read_times = wrapped(clock.read_times), task = clock_task(facts),
                             late_rows = settings_.late_rows] {
      return combine(read_times(), make_event_clock(task, *late_rows));
    };
    ClockGroup& group = clock_groups_[group_of_[index_of(facts)]];
    Exits exits = input_of(facts);
    for (NodeId& exit : exits) {
      NodeId source = exit;
      while (!plan()[source].inputs.empty()) source = plan()[source].inputs.front();
      const auto [own, is_new] = group.number_of_source.try_emplace(source, group.progress->size());
      if (is_new && settings_.aligns_sources) group.progress->emplace_back();
      const auto make = [make_clock, all = group.progress, number = own->second] {
        return combine(make_clock(), all->size() > 1 ? make_aligner(all, number) : nullptr);
      };
      exit = add_after(exit, "", PlainStep{make}, true);
    }
    return exits;
  }

  Exits add(const StageFacts& facts, const KeyedStage& keyed) {
    const std::size_t workers = key_workers(facts, static_cast<bool>(keyed.inputs[0].make_router));
    std::vector<Exits> inputs;
    for (std::size_t index = 0; index < keyed.inputs.size(); ++index) {
      const KeyedStage::Input& input = keyed.inputs[index];
      Exits& exits = inputs.emplace_back(exits_[facts.inputs[index]]);
      if (workers > 1) {
        const auto make = [&input, workers] { return input.make_router(workers); };
        exits = follow(exits, PlainStep{wrapped_copy(make)});
      }
      if (input.type == nullptr) continue;
      const auto mark = [type = input.type](Batch& batch) { batch.type = type; };
      exits = follow(exits, PlainStep{[mark] { return make_relabeller(mark); }});
    }
    return add_farm(facts, inputs, {Route::by_key, workers},
                    [make = wrapped(keyed.make)](std::size_t /*replica*/) { return make(); });
  }

  Exits add(const StageFacts& facts, const WindowStage& windows) {
    const StageFacts& before = stages_[facts.inputs.front()];
    const bool by_time = facts.follows_time();
    const bool is_fed_by_sources = before.shuffled_by.empty() && !before.is_merged;
    const bool needs_row_times = !by_time && any_later(facts, &StageFacts::follows_time);
    const Shape shape = shape_of(facts);
    const WindowFunction& function = function_of(windows, shape);

    WindowTask task(windows.window.windows());
    task.rows_have_positions = by_time;
    task.rows_in_order =
        !by_time || (is_fed_by_sources && before.is_one_sequence && before.lateness == 0);
    task.emits_partial = windows.window.partial;

    Exits input = input_of(facts);
    // The emitters of other patterns number the rows, so each must see all of a key's.
    const bool numbers_rows = !by_time && !needs_row_times && !shape.keeps_keys_whole();
    if (numbers_rows && !is_fed_by_sources && input.size() > 1) {
      input = {gather(input, prefix_of(facts) + "gather", {}, options_.chain)};
    }
    const KeyCoding keys = windows.key_coding(input.size(), is_fed_by_sources);
    if (keys.make_encoder) input = follow(input, PlainStep{wrapped_copy(keys.make_encoder)});
    const auto decode = wrapped_copy(
        [&windows, dictionary = keys.dictionary] { return windows.decode(dictionary.get()); });
    if (needs_row_times) {
      const std::size_t workers = key_workers(facts, windows.is_keyed);
      task.key_replicas = static_cast<KeyId>(workers);
      return add_farm(facts, {input}, {Route::by_key, workers}, [=, &function](std::size_t index) {
        WindowTask own = task;
        own.key_replica = static_cast<KeyId>(index);
        return combine(with_last_row_times(own, combine(function.single(own), decode())),
                       make_key_remover(true));
      });
    }

    const bool ordered = options_.ordered || any_later(facts, &StageFacts::sees_order);
    const Layout layout = lay_out(steps_, {task, function, shape, ordered, prefix_of(facts)});
    connect(input, {layout.entry()});
    fuse(steps_, layout, shape, options_.chain);
    if (!windows.decode) return {layout.exit()};
    return follow({layout.exit()},
                  PlainStep{[=] { return combine(decode(), make_key_remover(by_time)); }});
  }

  Exits add(const StageFacts& facts, const SinkStage& sink) {
    const NodeId node = gather(input_of(facts), facts.label, wrapped(sink.make), options_.chain);
    plan()[node].external = true;
    return {};
  }

  /// Its workers have no collector: the next stage takes from them all.
  Exits add_farm(const StageFacts& facts, const std::vector<Exits>& inputs,
                 const EmitterStep& emitter, const std::function<NodePtr(std::size_t)>& make) {
    const std::string prefix = prefix_of(facts);
    Exits workers;
    for (std::size_t index = 0; index < emitter.receivers; ++index) {
      workers.push_back(steps_.add(numbered(prefix + "worker", index, emitter.receivers),
                                   PlainStep{[make, index] { return make(index); }}));
    }
    for (const Exits& input : inputs) {
      if (workers.size() == 1) {
        connect(input, workers);
        continue;
      }
      const NodeId node = steps_.add(prefix + "emitter", emitter);
      connect(input, {node});
      connect({node}, workers);
      place_emitter(plan(), node, options_.chain);
    }
    if (is_sequential() && options_.chain) plan().fuse_if_senders_share_a_thread(workers.front());
    return workers;
  }

  NodeId gather(const Exits& input, const std::string& name, Query::Factory make, bool chains) {
    const NodeId node = steps_.add(name, PlainStep{std::move(make)});
    connect(input, {node});
    if (chains) plan().fuse_if_senders_share_a_thread(node);
    return node;
  }

  /// A node after each of `input`, on its thread. One without a name is a detail of its stage.
  Exits follow(Exits input, const Step& step, const std::string& name = "") {
    for (NodeId& exit : input) exit = add_after(exit, name, step, true);
    return input;
  }

  NodeId add_after(NodeId sender, const std::string& name, Step step, bool chains) {
    const NodeId node = steps_.add(name, std::move(step));
    plan()[node].external = plan()[sender].external;
    connect({sender}, {node});
    if (chains) plan().fuse_into_senders(node);
    return node;
  }

  void connect(const Exits& senders, const Exits& receivers) {
    plan().pipeline({{.entries = {}, .exits = senders}, {.entries = receivers, .exits = {}}});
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
        steps_.functions.emplace_back(windows.function(settings_.evaluation));
    if (windows.window.sessions && !shape.keeps_keys_whole()) {
      throw Unsupported(options_.pattern + " shares out windows by their bounds, and those of a " +
                        "session follow from all its key's rows; use seq or key_farm");
    }
    if (shape.stages != Stages::one && !function.first) {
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

  [[nodiscard]] Position reach_of(const StageFacts& facts) const {
    if (const auto* windows = facts.as<WindowStage>()) {
      return headroom_for(windows->window, shape_of(facts));
    }
    return facts.follows_time() ? JoinRule(*facts.as<KeyedStage>()->join).headroom() : 0;
  }

  [[nodiscard]] ClockTask clock_task(const StageFacts& facts) const {
    ClockTask task{
        .windows = {}, .lateness = facts.lateness, .keeps_row_stamps = facts.stamps_reach_a_sink};
    for (const std::size_t index : facts.later) {
      const StageFacts& later = stages_[index];
      if (!later.follows_time()) continue;
      const auto* windows = later.as<WindowStage>();
      task.windows.push_back(windows != nullptr
                                 ? windows->window.windows()
                                 : JoinRule(*later.as<KeyedStage>()->join).expiries());
      if (reaches_[index] > kMostHeadroom - task.headroom) {
        throw Unsupported("the windows and intervals after it are together too long for 64 bits");
      }
      task.headroom += reaches_[index];
    }
    return task;
  }

  /// Clocks whose rows meet in a stage that follows time are one group, and so are their partners'.
  void group_clocks() {
    group_of_.resize(stages_.size());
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

  /// The receivers of one message must all free it by the same allocator.
  void share_allocators_in_splits() {
    for (NodeId node = 0; node < plan().size(); ++node) {
      if (!std::holds_alternative<SplitStep>(steps_.step_at(node))) continue;
      for (const Plan::Edge edge : plan()[node].outputs) {
        if (!edge.fused && plan()[edge.to].external) plan()[node].external = true;
      }
    }
  }

  /// A source sends as many tuples at once as about fill a message for each of its receivers.
  void fit_blocks_to_emitters() {
    const std::size_t batch = settings_.run.batch;
    const auto emitter_at = [this](NodeId node) {
      return std::get_if<EmitterStep>(&steps_.step_at(node));
    };
    for (const std::vector<NodeId>& thread : plan().threads()) {
      auto* source = std::get_if<SourceStep>(&steps_.step_at(thread.front()));
      const auto first = std::ranges::find_if(thread, emitter_at);
      if (source == nullptr || first == thread.end() || batch == 1) continue;
      const EmitterStep& emitter = *emitter_at(*first);
      if (!scatters(emitter)) continue;
      // An eighth is kept free, or chance would often spill a few rows into a message of their own.
      const std::size_t block = emitter.receivers * (batch - batch / 8);
      source->block = std::max(batch, std::min(block, kLargestScatteredBlock));
    }
  }

  /// Borrows a stage's factory, whose function may be costly to copy.
  [[nodiscard]] Query::Factory wrapped(const Query::Factory& make) const {
    return wrapped_copy([&make] { return make ? make() : nullptr; });
  }

  [[nodiscard]] Query::Factory wrapped_copy(Query::Factory make) const {
    return [make = std::move(make), wrap = settings_.wrap] {
      NodePtr node = make();
      return wrap && node != nullptr ? wrap(std::move(node)) : std::move(node);
    };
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
  [[nodiscard]] const Exits& input_of(const StageFacts& facts) const {
    return exits_[facts.inputs.front()];
  }
  Plan& plan() noexcept { return steps_.plan; }

  const std::vector<StageFacts>& stages_;
  const GraphSettings& settings_;
  const PatternOptions& options_;
  const Shape shape_;
  StepPlan steps_;

  // Of each stage.
  std::vector<Position> reaches_;
  std::vector<std::size_t> group_of_;
  std::vector<Exits> exits_;

  std::map<std::size_t, ClockGroup> clock_groups_;
};

}  // namespace

StepPlan lay_out_graph(const std::vector<StageFacts>& stages, const GraphSettings& settings) {
  return GraphLayout(stages, settings).build();
}

}  // namespace headrace::detail
