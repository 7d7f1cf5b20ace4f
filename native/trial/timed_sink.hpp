#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>

#include "headrace/graph/node.hpp"
#include "trial/phase.hpp"

namespace headrace::detail {

/// Gets each batch of results, timed or not, on the sink's thread.
using ResultTaker = std::function<void(const Batch&)>;

/// Called once for each sink, on that sink's thread.
using TakerFactory = std::function<ResultTaker()>;

/// What each of a graph's sinks has collected. Only adding takes a lock.
template <class Collection>
class PerSink {
 public:
  template <class... Arguments>
  Collection& add(const Arguments&... arguments) {
    const std::scoped_lock lock(mutex_);
    return all_.emplace_back(arguments...);
  }

  /// Once the graph has drained.
  std::deque<Collection>& all() noexcept { return all_; }

 private:
  std::mutex mutex_;
  std::deque<Collection> all_;
};

/// Follows `first` and each round after it: records latencies, and reads the meters if it is the
/// last sink to run dry.
NodePtr make_timed_sink(std::size_t index, ResultTaker take, Round& first, Meters& meters);

}  // namespace headrace::detail
