#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "signatures/matcher.hpp"

namespace headrace::detail {

/// Aho and Corasick's automaton. States are numbered breadth first, so a state's children are
/// neighbours, and the shallow states, where a search spends its time, share a few pages.
class Automaton {
 public:
  using State = std::uint32_t;
  static constexpr State kRoot = 0;

  explicit Automaton(const Signatures& signatures);

  [[nodiscard]] State next(State state, std::uint8_t byte) const noexcept {
    for (; state >= tabled_states_; state = nodes_[state].fallback) {
      if (const State child = child_of(nodes_[state], byte); child != kRoot) return child;
    }
    return table_[state * kAlphabet + byte];
  }

  /// How many of the latest bytes are the start of some signature.
  [[nodiscard]] std::size_t depth(State state) const noexcept { return nodes_[state].depth; }

  void add_matches(State state, std::size_t end, std::vector<Match>& found) const {
    for (auto index = nodes_[state].ending; index != kNoEnding; index = endings_[index].next) {
      found.push_back({endings_[index].signature, static_cast<std::uint32_t>(end)});
    }
  }

 private:
  static constexpr std::size_t kAlphabet = 256;
  static constexpr std::uint32_t kNoEnding = ~std::uint32_t{0};

  struct Node {
    State first_child;
    State fallback;
    std::uint32_t ending;
    std::uint32_t depth : 15;
    std::uint32_t children : 9;
    std::uint32_t first_label : 8;
  };

  /// A list of the signatures that end in a state. Its tail is the list of the state's fallback.
  struct Ending {
    std::uint32_t signature;
    std::uint32_t next;
  };

  /// The root if there is none.
  [[nodiscard]] State child_of(const Node& node, std::uint8_t byte) const noexcept {
    if (node.children == 0) return kRoot;
    if (node.first_label == byte) return node.first_child;
    if (node.children == 1) return kRoot;
    const void* label = std::memchr(&labels_[node.first_child], byte, node.children);
    if (label == nullptr) return kRoot;
    return static_cast<State>(static_cast<const std::uint8_t*>(label) - labels_.data());
  }

  void add_child(State parent, std::uint8_t label);
  void add_table_row(State state);

  std::vector<Node> nodes_;
  std::vector<std::uint8_t> labels_;  // the byte that leads to each state
  std::vector<Ending> endings_;
  std::vector<State> table_;  // every transition of the first states
  State tabled_states_ = 0;
};

}  // namespace headrace::detail
