#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/window/windows.hpp"
#include "tbb/pool.hpp"
#include "tbb/window_merger.hpp"

namespace headrace::detail {

/// Runs a source inside TBB's arena, puts its events into a flow graph, and sends on the results.
///
/// The graph's nodes run in any order, so it is drained before it gets the first view of a later
/// window. The windows tumble, and the source's times are in order.
class GraphFeed final : public Node {
 public:
  GraphFeed(NodePtr source, std::size_t index, const Windows& windows, TbbPool& pool,
            WindowMerger& merger)
      : source_(std::move(source)),
        index_(index),
        windows_(windows),
        pool_(pool),
        merger_(merger) {}

  Output& run_on(ThreadContext& thread) override {
    source_->run_on(thread).add_lane(*this);
    return Node::run_on(thread);
  }

  void generate() override {
    pool_.join_as_source([this](ViewGraph& graph) {
      graph_ = &graph;
      source_->generate();
    });
  }

  void process(const Batch& batch) override {
    const auto events = batch.tuples_as<AdEvent>();
    if (events.back().time + time_shift_ < window_end_) [[likely]] {
      graph_->put(events);
    } else {
      put_across_windows(batch);
    }
  }

  void on_lap(LapStart lap) override { time_shift_ = lap.time_shift; }

  void on_barrier() override {
    graph_->drain();
    Node::on_barrier();
  }

 private:
  [[gnu::noinline]] void put_across_windows(const Batch& batch) {
    const auto events = batch.tuples_as<AdEvent>();
    std::size_t first = 0;
    for (std::size_t row = 0; row < events.size(); ++row) {
      const Position time = events[row].time + time_shift_;
      // As in the engine, only an event that passes the filter moves time on.
      if (time < window_end_ || events[row].action != AdAction::view) continue;
      if (row != first) graph_->put(events.subspan(first, row - first));
      first = row;
      counts_.clear();
      graph_->close_window(counts_);
      merger_.add(index_, window_end_, counts_, time, batch.stamp_at(row), out());
      window_end_ = windows_.first_start(0, time) + windows_.length();
    }
    graph_->put(events.subspan(first));
  }

  NodePtr source_;
  const std::size_t index_;
  const Windows windows_;
  TbbPool& pool_;
  WindowMerger& merger_;
  ViewGraph* graph_ = nullptr;
  Position time_shift_ = 0;
  Position window_end_ = kBeforeAll;
  std::vector<CampaignViews> counts_;
};

}  // namespace headrace::detail
