// Each thread builds a tree, with a little work at every node, and takes it down again.

#include <mutex>
#include <utility>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "heap/heap_trial.hpp"

namespace headrace::detail {
namespace {

constexpr std::uint64_t kMostNodes = 1'000'000'000'000;

/// One subtree that starts this far below the root may be freed by another thread.
constexpr int kTradedLevel = 3;

struct Parameters {
  explicit Parameters(const Settings& settings)
      : depth(WorkloadKeys(settings, "knary").count<std::int64_t>("depth")),
        fanout(WorkloadKeys(settings, "knary").count<std::int64_t>("fanout")),
        work(WorkloadKeys(settings, "knary").count<std::int64_t>("work")) {
    for (std::int64_t level = 0; level < depth; ++level) {
      nodes = nodes * static_cast<std::uint64_t>(fanout) + 1;
      if (nodes > kMostNodes) {
        throw Unsupported("a tree would have over 10^12 nodes; lower knary.depth or knary.fanout");
      }
    }
  }

  std::int64_t depth;
  std::int64_t fanout;
  std::int64_t work;
  std::uint64_t nodes = 1;
};

/// The pointers to its children follow it.
struct TreeNode {
  static std::uint32_t size_for(std::int64_t fanout) noexcept {
    return static_cast<std::uint32_t>(sizeof(TreeNode) +
                                      static_cast<std::size_t>(fanout) * sizeof(void*));
  }

  TreeNode** children() noexcept { return reinterpret_cast<TreeNode**>(this + 1); }

  /// Its mark plus those pointers, so that a damaged pointer is never followed.
  Mark seal;
};

Mark mark_of_child(Mark parent, std::int64_t child) noexcept {
  return parent * kMarkFactor + static_cast<Mark>(child) + 1;
}

struct Subtree {
  TreeNode* root = nullptr;
  Mark mark = 0;
  Allocator* allocator = nullptr;
  ThreadWork* builder = nullptr;
};

/// Stands in for the original's work stealing: a thread leaves a subtree here, and frees the one
/// that it finds.
struct alignas(kFalseSharingRange) Market {
  std::mutex mutex;
  Subtree offer;
};

class TreeWorker {
 public:
  TreeWorker(const Parameters& parameters, Allocator& allocator, ThreadWork& work)
      : parameters_(parameters),
        node_size_(TreeNode::size_for(parameters.fanout)),
        allocator_(allocator),
        work_(work) {}

  /// A tree of fewer `nodes` than a whole one lacks its last branches.
  void build_and_fell(std::uint64_t nodes, Mark mark, Market& market) {
    traded_ = {.mark = mark, .allocator = &allocator_, .builder = &work_};
    for (int level = 0; level < kTradedLevel; ++level) {
      traded_.mark = mark_of_child(traded_.mark, 0);
    }
    nodes_left_ = nodes;
    TreeNode* root = build(mark, parameters_.depth);
    work_.allocations += nodes - nodes_left_;
    work_.frees += fell(root, mark, parameters_.depth, allocator_);
    if (traded_.root != nullptr) trade(market);
  }

  /// Once every thread has called this, no node is left.
  void clear(Market& market) {
    free_subtree(std::exchange(traded_, {}));
    trade(market);
  }

 private:
  /// Frees what is on offer, and leaves in its place what was set aside, if anything.
  void trade(Market& market) {
    Subtree subtree = std::exchange(traded_, {});
    {
      const std::scoped_lock lock(market.mutex);
      std::swap(subtree, market.offer);
    }
    free_subtree(subtree);
  }

  /// Most nodes are leaves, so they cost no call but the allocator's. They leave their pointers
  /// unset.
  [[gnu::always_inline]] TreeNode* build(Mark mark, std::int64_t levels_below) {
    auto* node = static_cast<TreeNode*>(allocator_.allocate(node_size_, kObjectAlignment));
    --nodes_left_;
    work_on(mark);
    node->seal = levels_below == 0 ? mark : mark + build_children(node, mark, levels_below - 1);
    return node;
  }

  /// Returns the sum of their addresses.
  [[gnu::noinline]] Mark build_children(TreeNode* node, Mark mark, std::int64_t levels_below) {
    Mark sum = 0;
    std::int64_t child = 0;
    try {
      for (; child < parameters_.fanout; ++child) {
        TreeNode* built =
            nodes_left_ != 0 ? build(mark_of_child(mark, child), levels_below) : nullptr;
        node->children()[child] = built;
        sum += reinterpret_cast<std::uintptr_t>(built);
      }
    } catch (...) {
      while (child-- > 0) {
        fell(node->children()[child], mark_of_child(mark, child), levels_below, allocator_);
      }
      allocator_.deallocate(node, node_size_, kObjectAlignment);
      throw;
    }
    return sum;
  }

  void work_on(std::uint64_t value) const noexcept {
    for (std::int64_t step = 0; step < parameters_.work; ++step) {
      ++value;
      asm volatile("" : "+r"(value));  // keeps the compiler from folding the loop
    }
  }

  /// Returns how many nodes it freed.
  [[gnu::always_inline]] std::uint64_t fell(TreeNode* node, Mark mark, std::int64_t levels_below,
                                            Allocator& allocator) {
    if (mark == traded_.mark && traded_.builder != nullptr) [[unlikely]] {
      traded_.root = node;
      return 0;
    }
    if (levels_below != 0) return fell_branch(node, mark, levels_below, allocator);
    if (node->seal != mark) [[unlikely]] {
      ++work_.damaged;
    }
    allocator.deallocate(node, node_size_, kObjectAlignment);
    return 1;
  }

  [[gnu::noinline]] std::uint64_t fell_branch(TreeNode* node, Mark mark, std::int64_t levels_below,
                                              Allocator& allocator) {
    const std::span children(node->children(), static_cast<std::size_t>(parameters_.fanout));
    Mark seal = mark;
    for (const TreeNode* child : children) seal += reinterpret_cast<std::uintptr_t>(child);
    if (seal != node->seal) [[unlikely]] {
      ++work_.damaged;
      return 0;
    }
    std::uint64_t freed = 1;
    for (std::int64_t index = 0; TreeNode* child : children) {
      if (child == nullptr) break;
      freed += fell(child, mark_of_child(mark, index++), levels_below - 1, allocator);
    }
    allocator.deallocate(node, node_size_, kObjectAlignment);
    return freed;
  }

  void free_subtree(const Subtree& subtree) {
    if (subtree.root == nullptr) return;
    const std::uint64_t freed =
        fell(subtree.root, subtree.mark, parameters_.depth - kTradedLevel, *subtree.allocator);
    work_.frees += freed;
    if (subtree.builder != &work_) subtree.builder->remote_frees += freed;
  }

  const Parameters parameters_;
  const std::size_t node_size_;
  Allocator& allocator_;
  ThreadWork& work_;
  std::uint64_t nodes_left_ = 0;
  Subtree traded_;  // `fell` sets it aside on meeting its mark
};

class Knary final : public Benchmark {
 public:
  Knary(const Settings& settings, std::span<Allocator* const> allocators)
      : parameters_(settings),
        seed_(settings.seed()),
        allocators_(allocators.begin(), allocators.end()) {}

  void run(ThreadWork& work) override {
    TreeWorker tree_worker(parameters_, *allocators_[work.thread], work);
    QuickRandom random(seed_, work.thread);
    try {
      while (const std::uint64_t nodes = work.grant(parameters_.nodes)) {
        tree_worker.build_and_fell(nodes, random.next(), market_);
      }
    } catch (...) {
      tree_worker.clear(market_);
      throw;
    }
    tree_worker.clear(market_);
  }

 private:
  Market market_;
  Parameters parameters_;
  std::uint64_t seed_;
  std::vector<Allocator*> allocators_;
};

Demand demand_of(const Settings& settings) {
  const Parameters parameters(settings);
  const std::uint32_t size = TreeNode::size_for(parameters.fanout);
  return {.sizes = {.least = size, .most = size},
          .allocations_per_round = parameters.nodes,
          .live_objects = static_cast<double>(settings.workers() * parameters.nodes)};
}

}  // namespace

const HeapWorkload kKnary{"knary", demand_of, make_benchmark<Knary>};

HEADRACE_WORKLOAD(knary) {
  part.description = "Each thread builds trees, with a little work per node, and frees them.";
  is_heap_benchmark<kKnary>(part);
  part.count("depth", 1, 40, "Levels of a tree below its root.").by_default(7);
  part.count("fanout", 2, 1000, "Children of a node that is not a leaf.").by_default(4);
  part.count("work", 0, 10'000, "Steps of an empty loop at each node.").by_default(10);
  declare_rounds(part, "Trees for each thread");
}

}  // namespace headrace::detail
