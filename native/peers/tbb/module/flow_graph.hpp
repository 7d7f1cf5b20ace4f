#pragma once

#include <oneapi/tbb/flow_graph.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <deque>
#include <span>
#include <tuple>
#include <vector>

#include "headrace/platform/cpu.hpp"
#include "tbb/module/messages.hpp"
#include "tbb/pool.hpp"

namespace headrace::detail {

using Events = std::span<const AdEvent>;

/// The filter and the join have unlimited concurrency, and each counter is serial. All are
/// lightweight, so they run on the thread that feeds them, except that a message becomes a task
/// for TBB's threads after the filter while a token is free.
///
/// A node calls the next one's `try_put`. An edge would hold a lock while that node runs.
template <class Message>
class FlowGraph final : public ViewGraph {
 public:
  // TBB ignores the lightweight policy of a body that may throw, so a lack of memory is a crash.
  // NOLINTBEGIN(bugprone-exception-escape)
  explicit FlowGraph(const TbbPoolOptions& options)
      : table_(*options.table),
        batch_(options.batch),
        most_tasks_((kTokensPerThread * (options.threads - options.sources) + options.sources - 1) /
                    options.sources),
        shift_(Message::kIsBatch
                   ? 0
                   : std::countr_zero(std::min(std::bit_ceil(options.campaigns), kMostCounters))),
        filter_(graph_, tbb::flow::unlimited,
                [this](const Events& events, auto& /*ports*/) noexcept { filter(events); }),
        join_(graph_, tbb::flow::unlimited,
              [this](const Message& views, auto& /*ports*/) noexcept { join(views); }),
        join_as_task_(graph_, tbb::flow::unlimited,
                      [this](const Message& views, auto& /*ports*/) noexcept {
                        join(views);
                        tasks_.fetch_sub(1, std::memory_order_relaxed);
                      }) {
    for (KeyId index = 0; index < (1U << shift_); ++index) {
      counters_.emplace_back(graph_, (options.campaigns >> shift_) + 1, shift_);
    }
  }
  // NOLINTEND(bugprone-exception-escape)

  FlowGraph(const FlowGraph&) = delete;
  FlowGraph& operator=(const FlowGraph&) = delete;
  ~FlowGraph() override { graph_.wait_for_all(); }

  void put(Events events) override {
    filter_.try_put(events);
    undrained_ += events.size();
    if (undrained_ >= kMostUndrained) drain();
  }

  void drain() override {
    graph_.wait_for_all();
    undrained_ = 0;
  }

  void close_window(std::vector<CampaignViews>& counts) override {
    drain();
    for (KeyId index = 0; index < counters_.size(); ++index) {
      counters_[index].tally.empty_into([&](KeyId own, std::int64_t views) {
        counts.push_back({(own << shift_) | index, views});
      });
    }
  }

 private:
  static constexpr std::size_t kTokensPerThread = 16;

  /// Single views go to a counter for each campaign. A batch goes whole to one counter: splitting
  /// it among them costs several times as much as all the rest.
  static constexpr KeyId kMostCounters = 128;

  /// Bounds what can queue at a counter while a window lasts.
  static constexpr std::size_t kMostUndrained = std::size_t{1} << 22;

  template <class Input, class Policy = tbb::flow::queueing_lightweight>
  using FlowNode =
      tbb::flow::multifunction_node<Input, std::tuple<tbb::flow::continue_msg>, Policy>;

  /// Counts the campaigns whose lowest `shift` bits are its index.
  struct alignas(kFalseSharingRange) Counter {
    Counter(tbb::flow::graph& graph, KeyId campaigns, int shift)
        : tally(campaigns),
          node(graph, tbb::flow::serial, [this, shift](Message views, auto& /*ports*/) noexcept {
            for (const std::uint64_t id : views.ids())
              tally.add(static_cast<KeyId>(id) >> shift, 1);
            views.release();
          }) {}

    ViewTally tally;
    FlowNode<Message> node;
  };

  /// A short batch means that the source has time to spare, or that a window ends.
  void filter(Events events) {
    Message views = Message::among(events);
    if (views.ids().empty()) {
      views.release();
    } else if (events.size() == batch_ && tasks_.load(std::memory_order_relaxed) < most_tasks_) {
      tasks_.fetch_add(1, std::memory_order_relaxed);
      join_as_task_.try_put(views);
    } else {
      join_.try_put(views);
    }
  }

  void join(Message views) {
    for (std::uint64_t& id : views.ids()) id = table_.campaign_of(id);
    counters_[views.ids().front() & ((1U << shift_) - 1)].node.try_put(views);
  }

  const CampaignTable& table_;
  const std::size_t batch_;
  const std::size_t most_tasks_;
  const int shift_;
  tbb::flow::graph graph_;
  FlowNode<Events> filter_;
  FlowNode<Message> join_;
  FlowNode<Message, tbb::flow::queueing> join_as_task_;
  std::deque<Counter> counters_;

  alignas(kFalseSharingRange) std::size_t undrained_ = 0;
  alignas(kFalseSharingRange) std::atomic<std::size_t> tasks_{0};
};

}  // namespace headrace::detail
