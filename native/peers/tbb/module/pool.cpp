#include "tbb/pool.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "headrace/platform/topology.hpp"
#include "tbb/module/flow_graph.hpp"

namespace headrace::detail {
namespace {

/// Places TBB's threads, which would otherwise inherit the one CPU of the source that made them.
class Placement final : public tbb::task_scheduler_observer {
 public:
  Placement(tbb::task_arena& arena, const TbbPoolOptions& options)
      : task_scheduler_observer(arena), options_(options) {
    observe(true);
  }
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() override { observe(false); }

  /// A thread enters again after every lull, mostly in the slot that it had.
  void on_scheduler_entry(bool is_tbbs_own) override {
    if (!is_tbbs_own) return;
    std::span cpus(options_.cpus);
    if (options_.pinned) cpus = cpus.subspan(tbb::this_task_arena::current_thread_index(), 1);
    thread_local std::vector<int> confined_to;
    if (std::ranges::equal(cpus, confined_to)) return;
    confine_this_thread(cpus);
    confined_to.assign(cpus.begin(), cpus.end());
  }

 private:
  const TbbPoolOptions& options_;
};

class Pool final : public TbbPool {
 public:
  explicit Pool(TbbPoolOptions options)
      : options_(std::move(options)),
        // TBB starts one thread fewer than this, whatever the number of cores.
        parallelism_(tbb::global_control::max_allowed_parallelism,
                     options_.threads - options_.sources + 1),
        arena_(static_cast<int>(options_.threads), static_cast<unsigned>(options_.sources)),
        placement_(arena_, options_) {}

  void join_as_source(const std::function<void(ViewGraph&)>& send) override {
    arena_.execute([&] {
      if (options_.batch == 1) {
        FlowGraph<OneView> graph(options_);
        send(graph);
      } else {
        FlowGraph<ManyViews> graph(options_);
        send(graph);
      }
    });
  }

 private:
  const TbbPoolOptions options_;
  tbb::global_control parallelism_;
  tbb::task_arena arena_;
  Placement placement_;
};

std::unique_ptr<TbbPool> make_pool(const TbbPoolOptions& options) {
  return std::make_unique<Pool>(options);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const TbbPoolMaker headrace_tbb_pool = make_pool;

}  // namespace headrace::detail
