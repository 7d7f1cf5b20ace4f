#include "wiring.hpp"

#include <algorithm>

#include "emitters.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kLargestScatteredBlock = std::size_t{1} << 16;

/// A block that leaves the second-level cache between two stages costs more than short messages do.
constexpr std::size_t kMostBytesOfBlock = std::size_t{640} << 10;

/// Changes what a batch says of itself, and touches no row.
class Relabeller final : public Node {
 public:
  explicit Relabeller(std::function<void(Batch&)> change) : change_(std::move(change)) {}

  void process(const Batch& batch) override {
    Batch changed = batch;
    change_(changed);
    out().send(changed);
  }

 private:
  std::function<void(Batch&)> change_;
};

}  // namespace

NodePtr make_key_remover(bool keeps_positions) {
  return std::make_unique<Relabeller>([keeps_positions](Batch& batch) {
    batch.keys = nullptr;
    batch.key_limit = 1;
    if (!keeps_positions) batch.positions = nullptr;
  });
}

NodePtr make_type_marker(const TupleType* type) {
  return std::make_unique<Relabeller>([type](Batch& batch) { batch.type = type; });
}

Exits Wiring::follow(Exits input, const Step& step, const std::string& name) {
  for (NodeId& exit : input) exit = add_after(exit, name, step, true);
  return input;
}

NodeId Wiring::add_after(NodeId sender, const std::string& name, Step step, bool chains) {
  const NodeId node = steps.add(name, std::move(step));
  plan()[node].external = plan()[sender].external;
  connect({sender}, {node});
  if (chains) plan().fuse_into_senders(node);
  return node;
}

NodeId Wiring::gather(const Exits& input, const std::string& name, Query::Factory make,
                      bool chains) {
  const NodeId node = steps.add(name, PlainStep{std::move(make)});
  connect(input, {node});
  if (chains) plan().fuse_if_senders_share_a_thread(node);
  return node;
}

Exits Wiring::add_farm(const std::string& prefix, const std::vector<Exits>& inputs,
                       const EmitterStep& emitter,
                       const std::function<NodePtr(std::size_t)>& make) {
  Exits workers;
  for (std::size_t index = 0; index < emitter.receivers; ++index) {
    workers.push_back(steps.add(numbered(prefix + "worker", index, emitter.receivers),
                                PlainStep{[make, index] { return make(index); }}));
  }
  for (const Exits& input : inputs) {
    if (workers.size() == 1) {
      connect(input, workers);
      continue;
    }
    const NodeId node = steps.add(prefix + "emitter", emitter);
    connect(input, {node});
    connect({node}, workers);
    place_emitter(plan(), node, settings_.pattern.chain);
  }
  return workers;
}

void Wiring::connect(const Exits& senders, const Exits& receivers) {
  plan().pipeline({{.entries = {}, .exits = senders}, {.entries = receivers, .exits = {}}});
}

Query::Factory Wiring::wrapped(const Query::Factory& make) const {
  return wrapped_copy([&make] { return make ? make() : nullptr; });
}

Query::Factory Wiring::wrapped_copy(Query::Factory make) const {
  return [make = std::move(make), wrap = settings_.wrap] {
    NodePtr node = make();
    return wrap && node != nullptr ? wrap(std::move(node)) : std::move(node);
  };
}

StepPlan Wiring::finish() {
  share_allocators_in_splits();
  if (settings_.pattern.chain) fit_blocks_to_emitters();
  return std::move(steps);
}

/// The receivers of one message must all free it by the same allocator.
void Wiring::share_allocators_in_splits() {
  for (NodeId node = 0; node < plan().size(); ++node) {
    if (!std::holds_alternative<SplitStep>(steps.step_at(node))) continue;
    for (const Plan::Edge edge : plan()[node].outputs) {
      if (!edge.fused && plan()[edge.to].external) plan()[node].external = true;
    }
  }
}

/// A source sends as many tuples at once as about fill a message for each of its receivers.
void Wiring::fit_blocks_to_emitters() {
  const std::size_t batch = settings_.run.batch;
  const auto emitter_at = [this](NodeId node) {
    return std::get_if<EmitterStep>(&steps.step_at(node));
  };
  for (const std::vector<NodeId>& thread : plan().threads()) {
    auto* source = std::get_if<SourceStep>(&steps.step_at(thread.front()));
    const auto first = std::ranges::find_if(thread, emitter_at);
    if (source == nullptr || first == thread.end() || batch == 1) continue;
    const EmitterStep& emitter = *emitter_at(*first);
    if (!scatters(emitter)) continue;
    // An eighth is kept free, or chance would often spill a few rows into a message of their own.
    const std::size_t block = emitter.receivers * (batch - batch / 8);
    source->block = std::max(batch, std::min({block, kLargestScatteredBlock,
                                              kMostBytesOfBlock / source->stage->tuple_bytes}));
  }
}

}  // namespace headrace::detail
