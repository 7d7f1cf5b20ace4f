#include "signatures/automaton.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <span>

namespace headrace::detail {
namespace {

/// The root and all its children, at a kilobyte each.
constexpr Automaton::State kMostTabledStates = 257;

}  // namespace

Automaton::Automaton(const Signatures& signatures) {
  std::vector<std::uint32_t> sorted(signatures.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](std::uint32_t id) { return std::string_view(signatures[id]); });
  std::size_t most_states = 1;
  for (const std::string& signature : signatures) most_states += signature.size();
  nodes_.reserve(most_states);
  labels_.reserve(most_states);
  nodes_.push_back({kRoot, kRoot, kNoEnding, 0, 0, 0});
  labels_.push_back(0);

  // For each state that has no children yet, the signatures that start with its bytes.
  std::queue<std::span<const std::uint32_t>> waiting;
  waiting.emplace(sorted);
  for (State state = kRoot; !waiting.empty(); ++state, waiting.pop()) {
    std::span<const std::uint32_t> rest = waiting.front();
    const std::size_t length = depth(state);
    nodes_[state].ending = nodes_[nodes_[state].fallback].ending;
    for (; !rest.empty() && signatures[rest.front()].size() == length; rest = rest.subspan(1)) {
      endings_.push_back({rest.front(), nodes_[state].ending});
      nodes_[state].ending = static_cast<std::uint32_t>(endings_.size() - 1);
    }
    while (!rest.empty()) {
      const char label = signatures[rest.front()][length];
      std::size_t sharing = 1;
      while (sharing < rest.size() && signatures[rest[sharing]][length] == label) ++sharing;
      add_child(state, static_cast<std::uint8_t>(label));
      waiting.push(rest.first(sharing));
      rest = rest.subspan(sharing);
    }
    if (state < kMostTabledStates) add_table_row(state);
  }
}

void Automaton::add_child(State parent, std::uint8_t label) {
  Node& node = nodes_[parent];
  if (node.children++ == 0) {
    node.first_child = static_cast<State>(nodes_.size());
    node.first_label = label;
  }
  const State fallback = parent == kRoot ? kRoot : next(node.fallback, label);
  nodes_.push_back({kRoot, fallback, kNoEnding, node.depth + 1U, 0, 0});
  labels_.push_back(label);
}

void Automaton::add_table_row(State state) {
  const Node& node = nodes_[state];
  for (std::size_t value = 0; value < kAlphabet; ++value) {
    const auto byte = static_cast<std::uint8_t>(value);
    const State child = child_of(node, byte);
    table_.push_back(child != kRoot || state == kRoot ? child : next(node.fallback, byte));
  }
  ++tabled_states_;
}

}  // namespace headrace::detail
