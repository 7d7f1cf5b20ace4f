#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace headrace::detail {

using NodeId = std::size_t;

/// A part of a plan, known by where data enters and leaves it.
struct Block {
  std::vector<NodeId> entries;
  std::vector<NodeId> exits;

  static Block of(NodeId node) { return {.entries = {node}, .exits = {node}}; }

  /// The blocks side by side, not connected.
  static Block parallel(std::span<const Block> blocks);
};

/// A graph as plain data, which can be rewritten and printed without running it.
class Plan {
 public:
  /// A fused edge is a direct call; any other is a channel.
  struct Edge {
    NodeId to;
    bool fused = false;
  };

  struct Vertex {
    std::string name;        ///< empty for a fused node that people need not see
    std::size_t recipe = 0;  ///< tells the plan's author which node to make here
    std::vector<Edge> outputs;
    std::vector<NodeId> inputs;
    bool removed = false;
    std::optional<NodeId> host{};  ///< see `close_loop`
    bool external = false;  ///< outside the pattern: its messages are the external allocator's

    /// Its rows are 8 bytes, never 0, and its receivers' only input, so a `Queue` can hold them.
    bool sends_words = false;
  };

  NodeId add(std::string name, std::size_t recipe);

  /// Connects every exit of a block to every entry of the next: all-to-all, where both are many.
  Block pipeline(const std::vector<Block>& stages);
  Block farm(NodeId emitter, std::span<const Block> workers, NodeId collector);

  /// Runs `node` on the thread of its sender. With several senders, each gets a copy of its own.
  /// Returns the node or its copies.
  std::vector<NodeId> fuse_into_senders(NodeId node);

  /// Runs `node` itself on the thread of its senders, if they are all on one.
  void fuse_if_senders_share_a_thread(NodeId node);

  /// Gives each receiver of `node` a copy of it, on the receiver's thread. Returns the copies.
  std::vector<NodeId> fuse_into_receivers(NodeId node);

  /// Runs `last` on the thread of `source`, so that its inputs are feedback edges. It is served
  /// only when a node of that thread calls `Output::take_feedback`.
  void close_loop(NodeId last, NodeId source) { vertices_[last].host = source; }

  void remove(NodeId node);

  /// Removes a node that has one receiver, which its senders then reach directly.
  void bypass(NodeId node);

  [[nodiscard]] const Vertex& operator[](NodeId node) const { return vertices_[node]; }
  Vertex& operator[](NodeId node) { return vertices_[node]; }
  [[nodiscard]] std::size_t size() const noexcept { return vertices_.size(); }

  /// The nodes of each thread; a node comes after the one that calls or hosts it.
  [[nodiscard]] std::vector<std::vector<NodeId>> threads() const;
  [[nodiscard]] std::size_t channels() const;
  [[nodiscard]] bool sends_words() const;
  [[nodiscard]] std::string name_of(std::span<const NodeId> thread) const;

  /// A line for each thread: its nodes, and the threads that it sends to.
  [[nodiscard]] std::string describe() const;

 private:
  void connect(NodeId from, Edge edge);
  [[nodiscard]] NodeId first_of_thread(NodeId node) const;

  std::vector<Vertex> vertices_;
};

}  // namespace headrace::detail
