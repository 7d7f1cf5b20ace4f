#include "late_merge.hpp"

#include <span>
#include <utility>

#include "emitters.hpp"
#include "headrace/graph/junction.hpp"
#include "headrace/window/alignment.hpp"

namespace headrace::detail {
namespace {

struct Crossing {
  std::shared_ptr<Junction> junction;
  bool is_second;
};

/// From a thread to the root of a binary tree.
using WayUp = std::vector<Crossing>;

void join_in_pairs(std::span<WayUp> ways, const Query::Factory& make_merger,
                   const Query::Factory& make_top) {
  if (ways.size() == 1) return;
  const std::size_t half = ways.size() / 2;
  join_in_pairs(ways.first(half), make_merger, make_merger);
  join_in_pairs(ways.subspan(half), make_merger, make_merger);
  const auto junction = make_junction(make_top, 2);
  for (std::size_t index = 0; index < ways.size(); ++index) {
    ways[index].push_back({junction, index >= half});
  }
}

NodePtr make_climb(const WayUp& way, const TupleType* second_input) {
  std::vector<NodePtr> paths(1);
  NodePtr& path = paths.front();
  for (const auto& [junction, is_second] : way) {
    if (is_second) path = combine(std::move(path), make_type_marker(second_input));
    path = combine(std::move(path), make_gate(junction, is_second ? 1 : 0));
  }
  return make_detour(nullptr, std::move(paths));
}

}  // namespace

Exits keep_in_step(Wiring& wiring, Exits input) {
  // A few megabytes, and long enough to ride out a core that is slow for a moment.
  constexpr std::size_t kPartsOfLead = std::size_t{1} << 16;
  const auto all = std::make_shared<AlignedSources>(input.size());
  for (std::size_t index = 0; index < input.size(); ++index) {
    const auto make = [all, index] { return make_aligner(all, index, kPartsOfLead); };
    input[index] = wiring.add_after(input[index], "", PlainStep{make}, true);
  }
  return input;
}

Exits merge_slices(Wiring& wiring, Exits input, const std::string& name, const Slicing& slicing,
                   const Windows& windows, const Query::Factory& make_last) {
  if (input.size() == 1) return wiring.follow(input, PlainStep{make_last}, name);
  const auto make_merger = [&slicing, windows] { return slicing.merger(windows); };
  std::vector<WayUp> ways(input.size());
  join_in_pairs(ways, make_merger, [=] { return combine(make_merger(), make_last()); });
  for (std::size_t index = 0; index < input.size(); ++index) {
    const auto make = [way = ways[index], &slicing] {
      return make_climb(way, slicing.second_input);
    };
    input[index] = wiring.add_after(input[index], name, PlainStep{make}, true);
  }
  return input;
}

Exits meet(Wiring& wiring, Exits input, const std::string& name, const Query::Factory& make,
           std::size_t shards) {
  const auto junctions = std::make_shared<std::vector<std::shared_ptr<Junction>>>();
  while (junctions->size() < shards) junctions->push_back(make_junction(make, input.size()));
  for (std::size_t index = 0; index < input.size(); ++index) {
    const auto make_visitor = [junctions, index, batch = wiring.batch()] {
      std::vector<NodePtr> gates;
      for (const auto& junction : *junctions) gates.push_back(make_gate(junction, index));
      NodePtr router = gates.size() > 1 ? make_key_emitter(gates.size(), batch) : nullptr;
      return make_detour(std::move(router), std::move(gates));
    };
    input[index] = wiring.add_after(input[index], name, PlainStep{make_visitor}, true);
  }
  return input;
}

}  // namespace headrace::detail
