// Threads work through trees by work stealing. Each node is a task: it does a little work, makes
// its children and is freed.

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <thread>

#include "headrace/platform/arguments.hpp"
#include "heap/heap_trial.hpp"
#include "heap/task_deque.hpp"

namespace headrace::detail {
namespace {

constexpr std::uint64_t kMostNodes = 1'000'000'000'000;

struct TreeShape {
  explicit TreeShape(const Settings& settings)
      : depth(WorkloadKeys(settings, "knary").count<std::uint64_t>("depth")),
        fanout(WorkloadKeys(settings, "knary").count<std::uint64_t>("fanout")),
        work(WorkloadKeys(settings, "knary").count<std::uint64_t>("work")) {
    for (std::uint64_t level = 0; level < depth; ++level) {
      nodes = nodes * fanout + 1;
      if (nodes > kMostNodes) {
        throw Unsupported("a tree would have over 10^12 nodes; lower knary.depth or knary.fanout");
      }
    }
  }

  /// A thread goes depth first.
  [[nodiscard]] std::size_t most_waiting() const { return depth * fanout; }

  std::uint64_t depth;
  std::uint64_t fanout;
  std::uint64_t work;
  std::uint64_t nodes = 1;
};

struct TreeNode {
  std::uint64_t descendants;
  std::uint64_t value;  ///< what the work starts from
  Mark seal;            ///< its mark plus those two, so that damage is never followed
};

/// Every task in a thread's deque is one that this thread allocated.
struct TreeThread {
  TreeThread(const TreeShape& shape, Allocator& own)
      : tasks(shape.most_waiting()), allocator(own) {}

  TaskDeque tasks;
  Allocator& allocator;
  ThreadWork* work = nullptr;  // set before its first task, and so before a thief reads it
};

class TreeWorker {
 public:
  TreeWorker(const TreeShape& shape, std::deque<TreeThread>& threads, ThreadWork& work,
             std::uint64_t seed)
      : shape_(shape),
        threads_(threads),
        own_(threads[work.thread]),
        work_(work),
        random_(seed, work.thread) {
    if (own_.work == nullptr) own_.work = &work;
  }

  TreeWorker(const TreeWorker&) = delete;
  TreeWorker& operator=(const TreeWorker&) = delete;

  /// Only an exception leaves tasks behind.
  ~TreeWorker() {
    while (void* node = own_.tasks.pop().object) free(node, own_);
  }

  /// A tree of fewer `nodes` than a whole one has smaller branches.
  void plant(std::uint64_t nodes) {
    spawn(random_.next(), nodes - 1);
    run_own_tasks();
  }

  /// Tries each other thread once, from a random one on. Returns whether one had a task.
  bool steal() {
    const std::size_t first = random_.below(static_cast<std::uint32_t>(threads_.size()));
    for (std::size_t tried = 0; tried < threads_.size(); ++tried) {
      TreeThread& victim = threads_[(first + tried) % threads_.size()];
      if (const TaskDeque::Task task = victim.tasks.steal(); task.object != nullptr) {
        ++victim.work->remote_frees;
        execute(task, victim);
        run_own_tasks();
        return true;
      }
    }
    return false;
  }

 private:
  void run_own_tasks() {
    for (auto task = own_.tasks.pop(); task.object != nullptr; task = own_.tasks.pop()) {
      execute(task, own_);
    }
  }

  void spawn(Mark mark, std::uint64_t descendants) {
    void* memory = own_.allocator.allocate(sizeof(TreeNode), kObjectAlignment);
    ++work_.allocations;
    const std::uint64_t value = mark >> 1;
    std::construct_at(static_cast<TreeNode*>(memory),
                      TreeNode{descendants, value, mark + descendants + value});
    own_.tasks.push({memory, mark});
  }

  [[gnu::always_inline]] void execute(TaskDeque::Task task, TreeThread& maker) {
    const auto release = [&](void* node) { free(node, maker); };
    const std::unique_ptr<TreeNode, decltype(release)> node(static_cast<TreeNode*>(task.object),
                                                            release);
    if (node->seal != task.mark + node->descendants + node->value) [[unlikely]] {
      ++work_.damaged;
      return;
    }
    work_on(node->value);
    if (node->descendants != 0 && !work_.is_stopped()) spawn_children(task.mark, node->descendants);
  }

  [[gnu::noinline]] void spawn_children(Mark parent, std::uint64_t descendants) {
    const std::uint64_t each = descendants / shape_.fanout;
    const std::uint64_t with_one_more = descendants % shape_.fanout;
    for (std::uint64_t child = 0; child < std::min(descendants, shape_.fanout); ++child) {
      spawn((parent * kMarkFactor) + child + 1, child < with_one_more ? each : each - 1);
    }
  }

  void work_on(std::uint64_t value) const noexcept {
    for (std::uint64_t step = 0; step < shape_.work; ++step) {
      ++value;
      asm volatile("" : "+r"(value));  // keeps the compiler from folding the loop
    }
  }

  void free(void* node, TreeThread& maker) noexcept {
    maker.allocator.deallocate(node, sizeof(TreeNode), kObjectAlignment);
    ++work_.frees;
  }

  const TreeShape shape_;
  std::deque<TreeThread>& threads_;
  TreeThread& own_;
  ThreadWork& work_;
  QuickRandom random_;
};

class Knary final : public Benchmark {
 public:
  Knary(const Settings& settings, std::span<Allocator* const> allocators)
      : shape_(settings), seed_(settings.seed()) {
    for (Allocator* allocator : allocators) threads_.emplace_back(shape_, *allocator);
  }

  /// A thread plants a tree only when it finds nothing to steal, so all work on about one at a
  /// time.
  void run(ThreadWork& work) override {
    TreeWorker worker(shape_, threads_, work, seed_);
    ++planters_;
    for (std::uint64_t unplanted = work.quota; unplanted != 0 && !work.is_stopped();) {
      if (worker.steal()) continue;
      const std::uint64_t nodes = std::min(unplanted, shape_.nodes);
      worker.plant(nodes);
      unplanted -= nodes;
    }
    --planters_;
    // A thread that throws stays among the planters, but stops the trial.
    while (planters_ != 0 && !work.stopped->load(std::memory_order_relaxed)) {
      if (!worker.steal()) std::this_thread::yield();
    }
  }

 private:
  const TreeShape shape_;
  const std::uint64_t seed_;
  std::deque<TreeThread> threads_;
  alignas(kFalseSharingRange) std::atomic<std::size_t> planters_{0};
};

Demand demand_of(const Settings& settings) {
  const TreeShape shape(settings);
  return {.sizes = {.least = sizeof(TreeNode), .most = sizeof(TreeNode)},
          .allocations_per_round = shape.nodes,
          .live_objects = static_cast<double>(settings.workers() * (shape.most_waiting() + 1))};
}

}  // namespace

const HeapWorkload kKnary{"knary", demand_of, make_benchmark<Knary>};

HEADRACE_WORKLOAD(knary) {
  part.description = "Threads go through trees by work stealing, with a little work per node.";
  is_heap_benchmark<kKnary>(part);
  part.count("depth", 1, 40, "Levels of a tree below its root.").by_default(7);
  part.count("fanout", 2, 1000, "Children of a node that is not a leaf.").by_default(4);
  part.count("work", 0, 10'000, "Steps of an empty loop at each node.").by_default(10);
  declare_rounds(part, "Trees for each thread");
}

}  // namespace headrace::detail
