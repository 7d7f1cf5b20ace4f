#include "headrace/graph/plan.hpp"

#include <algorithm>
#include <utility>

namespace headrace::detail {

Block Block::parallel(std::span<const Block> blocks) {
  Block all;
  for (const Block& block : blocks) {
    all.entries.insert(all.entries.end(), block.entries.begin(), block.entries.end());
    all.exits.insert(all.exits.end(), block.exits.begin(), block.exits.end());
  }
  return all;
}

NodeId Plan::add(std::string name, std::size_t recipe) {
  vertices_.push_back({.name = std::move(name), .recipe = recipe, .outputs = {}, .inputs = {}});
  return vertices_.size() - 1;
}

void Plan::connect(NodeId from, Edge edge) {
  vertices_[from].outputs.push_back(edge);
  vertices_[edge.to].inputs.push_back(from);
}

void Plan::remove(NodeId node) {
  Vertex& vertex = vertices_[node];
  for (const NodeId sender : std::exchange(vertex.inputs, {})) {
    std::erase_if(vertices_[sender].outputs, [node](Edge edge) { return edge.to == node; });
  }
  for (const Edge edge : std::exchange(vertex.outputs, {}))
    std::erase(vertices_[edge.to].inputs, node);
  vertex.removed = true;
}

Block Plan::pipeline(const std::vector<Block>& stages) {
  for (std::size_t stage = 1; stage < stages.size(); ++stage) {
    for (const NodeId from : stages[stage - 1].exits) {
      for (const NodeId to : stages[stage].entries) connect(from, {.to = to});
    }
  }
  return {.entries = stages.front().entries, .exits = stages.back().exits};
}

Block Plan::farm(NodeId emitter, std::span<const Block> workers, NodeId collector) {
  return pipeline({Block::of(emitter), Block::parallel(workers), Block::of(collector)});
}

std::vector<NodeId> Plan::fuse_into_senders(NodeId node) {
  const Vertex original = vertices_[node];
  const bool copied = original.inputs.size() > 1;
  std::vector<NodeId> fused;
  for (const NodeId sender : original.inputs) {
    const NodeId copy = copied ? add(original.name, original.recipe) : node;
    // The edge changes in place, because its place among the sender's outputs is its lane.
    *std::ranges::find(vertices_[sender].outputs, node, &Edge::to) = {.to = copy, .fused = true};
    vertices_[copy].inputs = {sender};
    vertices_[copy].external = original.external;
    vertices_[copy].sends_words = original.sends_words;
    if (copied) {
      for (const Edge edge : original.outputs) connect(copy, edge);
    }
    fused.push_back(copy);
  }
  if (copied) remove(node);
  return fused;
}

NodeId Plan::first_of_thread(NodeId node) const {
  if (vertices_[node].inputs.empty()) return node;
  const NodeId sender = vertices_[node].inputs.front();
  const bool is_called = std::ranges::find(vertices_[sender].outputs, node, &Edge::to)->fused;
  return is_called ? first_of_thread(sender) : node;
}

void Plan::fuse_if_senders_share_a_thread(NodeId node) {
  const std::vector<NodeId>& senders = vertices_[node].inputs;
  for (const NodeId sender : senders) {
    if (first_of_thread(sender) != first_of_thread(senders.front())) return;
  }
  for (const NodeId sender : senders) {
    std::ranges::find(vertices_[sender].outputs, node, &Edge::to)->fused = true;
  }
}

std::vector<NodeId> Plan::fuse_into_receivers(NodeId node) {
  const Vertex original = vertices_[node];
  remove(node);
  std::vector<NodeId> copies;
  for (const Edge edge : original.outputs) {
    const NodeId copy = copies.emplace_back(add(original.name, original.recipe));
    for (const NodeId sender : original.inputs) connect(sender, {.to = copy});
    connect(copy, {.to = edge.to, .fused = true});
  }
  return copies;
}

void Plan::bypass(NodeId node) {
  const Vertex original = vertices_[node];
  remove(node);
  for (const NodeId sender : original.inputs) connect(sender, {.to = original.outputs.front().to});
}

std::vector<std::vector<NodeId>> Plan::threads() const {
  std::vector<bool> called(vertices_.size());
  std::vector<std::size_t> unseen_inputs;
  std::vector<NodeId> flow_order;
  for (NodeId node = 0; node < vertices_.size(); ++node) {
    const Vertex& vertex = vertices_[node];
    unseen_inputs.push_back(vertex.inputs.size());
    if (vertex.inputs.empty() && !vertex.removed) flow_order.push_back(node);
  }
  std::vector<std::vector<NodeId>> threads;
  for (std::size_t next = 0; next < flow_order.size(); ++next) {
    const NodeId node = flow_order[next];
    if (const auto host = vertices_[node].host) {
      std::ranges::find(threads, *host, [](const auto& thread) {
        return thread.front();
      })->push_back(node);
    } else if (!called[node]) {
      threads.push_back({node});
    }
    for (const Edge edge : vertices_[node].outputs) {
      called[edge.to] = edge.fused;
      if (--unseen_inputs[edge.to] == 0) flow_order.push_back(edge.to);
    }
  }
  std::vector<std::size_t> callers(vertices_.size());
  for (std::vector<NodeId>& thread : threads) {
    for (std::size_t next = 0; next < thread.size(); ++next) {
      for (const Edge edge : vertices_[thread[next]].outputs) {
        if (edge.fused && ++callers[edge.to] == vertices_[edge.to].inputs.size()) {
          thread.push_back(edge.to);
        }
      }
    }
  }
  return threads;
}

std::size_t Plan::channels() const {
  std::size_t channels = 0;
  for (const Vertex& vertex : vertices_) {
    channels += static_cast<std::size_t>(std::ranges::count(vertex.outputs, false, &Edge::fused));
  }
  return channels;
}

bool Plan::sends_words() const { return std::ranges::any_of(vertices_, &Vertex::sends_words); }

std::string Plan::name_of(std::span<const NodeId> thread) const {
  std::string name;
  for (const NodeId node : thread) {
    if (!vertices_[node].name.empty()) name += (name.empty() ? "" : " + ") + vertices_[node].name;
  }
  return name;
}

std::string Plan::describe() const {
  const auto all = threads();
  std::vector<std::size_t> thread_of(vertices_.size());
  for (std::size_t thread = 0; thread < all.size(); ++thread) {
    for (const NodeId node : all[thread]) thread_of[node] = thread;
  }
  std::string text;
  for (std::size_t thread = 0; thread < all.size(); ++thread) {
    text += std::to_string(thread) + ": " + name_of(all[thread]);
    const char* separator = " -> ";
    for (const NodeId node : all[thread]) {
      for (const Edge edge : vertices_[node].outputs) {
        if (!edge.fused)
          text += std::exchange(separator, ", ") + std::to_string(thread_of[edge.to]);
      }
    }
    text += '\n';
  }
  return text;
}

}  // namespace headrace::detail
