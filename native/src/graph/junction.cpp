#include "headrace/graph/junction.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include "lowest_watermark.hpp"
#include "thread_context.hpp"

namespace headrace::detail {

class Junction {
 public:
  Junction(std::function<NodePtr()> make, std::size_t inputs)
      : make_(std::move(make)), watermark_(inputs) {}

  /// The node needs of its thread only the cancellation, which all threads share.
  void admit(ThreadContext& thread) {
    const std::scoped_lock lock(mutex_);
    if (node_ != nullptr) return;
    node_ = make_();
    node_->run_on(thread).add_lane(exit_);
  }

  void process(const Batch& batch, Output& out, ThreadContext& thread) {
    visit(out, thread, [&] { node_->process(batch); });
  }

  void advance(std::size_t input, Position time, Stamp stamp, Output& out, ThreadContext& thread) {
    visit(out, thread, [&] {
      if (watermark_.raise(input, time)) node_->on_watermark(watermark_.time(), stamp);
    });
  }

 private:
  /// Most visits are shorter than a sleep and its wake.
  static constexpr Nanos kSpinForLock = 20 * kMicrosecond;

  struct Exit final : Node {
    void process(const Batch& batch) override { to->send(batch); }
    void on_watermark(Position time, Stamp stamp) override { to->watermark(time, stamp); }

    Output* to = nullptr;
  };

  template <class Work>
  void visit(Output& out, ThreadContext& thread, Work work) {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) thread.waits.blocked.time([&] { await(lock, thread.oversubscribed); });
    // A visit that threw may have left the node half changed, and is about to stop the graph.
    if (exit_.to != nullptr) throw Cancelled{};
    exit_.to = &out;
    const Nanos work_before = thread.is_watched ? thread.work_so_far() : 0;
    work();
    if (thread.is_watched) {
      work_under_lock_ += thread.work_so_far() - work_before;
      thread.work_under_lock = std::max(thread.work_under_lock, work_under_lock_);
    }
    exit_.to = nullptr;
  }

  static void await(std::unique_lock<std::mutex>& lock, bool is_crowded) {
    for (const Nanos deadline = now() + kSpinForLock; !is_crowded && now() < deadline;) {
      cpu_relax();
      if (lock.try_lock()) return;
    }
    lock.lock();
  }

  alignas(kFalseSharingRange) std::mutex mutex_;
  std::function<NodePtr()> make_;
  Exit exit_;
  NodePtr node_;
  LowestWatermark watermark_;
  Nanos work_under_lock_ = 0;
};

namespace {

class JunctionGate final : public Node {
 public:
  JunctionGate(std::shared_ptr<Junction> junction, std::size_t input)
      : junction_(std::move(junction)), input_(input) {}

  Output& run_on(ThreadContext& thread) override {
    thread_ = &thread;
    junction_->admit(thread);
    return Node::run_on(thread);
  }

  void process(const Batch& batch) override { junction_->process(batch, out(), *thread_); }

  void on_watermark(Position time, Stamp stamp) override {
    junction_->advance(input_, time, stamp, out(), *thread_);
  }

 private:
  const std::shared_ptr<Junction> junction_;
  const std::size_t input_;
  ThreadContext* thread_ = nullptr;
};

class Detour final : public Node {
 public:
  Detour(NodePtr router, std::vector<NodePtr> paths)
      : router_(std::move(router)), paths_(std::move(paths)) {}

  Output& run_on(ThreadContext& thread) override {
    Output* const lanes = router_ != nullptr ? &router_->run_on(thread) : nullptr;
    for (const NodePtr& path : paths_) {
      path->run_on(thread).add_lane(way_back_);
      if (lanes != nullptr) lanes->add_lane(*path);
    }
    return Node::run_on(thread);
  }

  void process(const Batch& batch) override { entry().process(batch); }

  void on_watermark(Position time, Stamp stamp) override {
    entry().on_watermark(time, stamp);
    Node::on_watermark(time, stamp);
  }

  void finish() override {
    entry().on_watermark(std::numeric_limits<Position>::max(), {});
    Node::finish();
  }

 private:
  struct WayBack final : Node {
    explicit WayBack(Output& to) : to(to) {}

    void process(const Batch& batch) override { to.send(batch); }
    void on_watermark(Position /*time*/, Stamp /*stamp*/) override {}

    Output& to;
  };

  Node& entry() { return router_ != nullptr ? *router_ : *paths_.front(); }

  const NodePtr router_;
  const std::vector<NodePtr> paths_;
  WayBack way_back_{out()};
};

}  // namespace

std::shared_ptr<Junction> make_junction(std::function<NodePtr()> make, std::size_t inputs) {
  return std::make_shared<Junction>(std::move(make), inputs);
}

NodePtr make_gate(std::shared_ptr<Junction> junction, std::size_t input) {
  return std::make_unique<JunctionGate>(std::move(junction), input);
}

NodePtr make_detour(NodePtr router, std::vector<NodePtr> paths) {
  return std::make_unique<Detour>(std::move(router), std::move(paths));
}

}  // namespace headrace::detail
