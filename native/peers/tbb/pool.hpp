#pragma once

// What a trial of `ysb` sees of TBB. None of TBB's headers is needed here.

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tbb/view_tally.hpp"
#include "ysb/events.hpp"

namespace headrace::detail {

/// One source's flow graph: filter, join and count. Only that source's thread may call it.
class ViewGraph {
 public:
  virtual ~ViewGraph() = default;

  /// `events` need last only for the call.
  virtual void put(std::span<const AdEvent> events) = 0;

  /// Works with TBB's threads until all that was put has been counted.
  virtual void drain() = 0;

  /// Drains the graph, appends its counts to `counts`, and starts again from zero.
  virtual void close_window(std::vector<CampaignViews>& counts) = 0;
};

struct TbbPoolOptions {
  const CampaignTable* table;
  KeyId campaigns;
  std::size_t batch;
  std::size_t sources;
  std::size_t threads;    ///< the sources' among them
  std::vector<int> cpus;  ///< in pinning order; the sources have the first
  bool pinned;
};

/// A TBB arena, with a slot for each source and TBB's own threads in the others.
class TbbPool {
 public:
  virtual ~TbbPool() = default;

  /// Has the calling thread join the arena and run `send`, on a graph of its own.
  virtual void join_as_source(const std::function<void(ViewGraph&)>& send) = 0;
};

/// The module exports one, as `headrace_tbb_pool`.
using TbbPoolMaker = std::unique_ptr<TbbPool> (*)(const TbbPoolOptions&);

}  // namespace headrace::detail
