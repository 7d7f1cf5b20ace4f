#pragma once

// Nodes that take the `SlicePart`s of closed slices.

#include <algorithm>
#include <memory>
#include <utility>

#include "headrace/graph/stage_nodes.hpp"
#include "headrace/window/open_slices.hpp"

namespace headrace::detail {

/// Merges the parts of two inputs. The first input's come first, whichever arrived first, so sums
/// of floating-point numbers come out the same in every run.
template <class Aggregate, class Key>
class SliceMerger final : public Node {
  using State = typename Aggregate::State;
  using Part = SlicePart<Key, State>;

 public:
  SliceMerger(const Windows& windows, Aggregate aggregate)
      : aggregate_(std::move(aggregate)), first_(windows), second_(windows) {}

  void process(const Batch& batch) override {
    auto& side = batch.type == &second_input_type<Part> ? second_ : first_;
    const Position* last = batch.positions;
    for (const Part& part : batch.tuples_as<Part>()) add(side, *last++, part.key, part.state);
  }

  void on_watermark(Position time, Stamp stamp) override {
    second_.close(time, [this](Position last, const Key& key, const State& state) {
      add(first_, last, key, state);
    });
    first_.send_closed(time, stamp, out());
    Node::on_watermark(time, stamp);
  }

 private:
  [[gnu::noinline]] void add(OpenSlices<Key, State>& side, Position last, const Key& key,
                             const State& state) {
    aggregate_.merge((*side.at(last).states)[key], state);
  }

  [[no_unique_address]] Aggregate aggregate_;
  OpenSlices<Key, State> first_;
  OpenSlices<Key, State> second_;
};

/// Leaves of each part only its state, as an operator of a second stage takes it.
template <class Key, class State>
NodePtr make_state_taker() {
  return make_map<SlicePart<Key, State>>(
      [](const SlicePart<Key, State>& part) -> const State& { return part.state; });
}

/// The same for parts whose keys are ids, which become a column again.
template <class State>
class IdUnpacker final : public Node {
 public:
  void process(const Batch& batch) override {
    Batch unpacked = batch;
    for (const auto& part : batch.tuples_as<SlicePart<KeyId, State>>()) {
      ids_.push_back(part.key);
      states_.push_back(part.state);
      key_limit_ = std::max(key_limit_, part.key + 1);
    }
    unpacked.set_tuples(states_.data(), states_.size());
    unpacked.keys = ids_.data();
    unpacked.key_limit = key_limit_;
    out().send(unpacked);
    ids_.clear();
    states_.clear();
  }

 private:
  Buffer<KeyId> ids_;
  Buffer<State> states_;
  KeyId key_limit_ = 1;
};

}  // namespace headrace::detail
