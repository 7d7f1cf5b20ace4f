#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "trial/stream_trial.hpp"

namespace headrace::detail {

/// What a packet workload puts into a farm by flow.
struct FlowFarm {
  std::string worker_name;

  /// A worker gets batches of `Packet`: all packets of its flows, in order, and the same in each
  /// lap. Those in no flow are dealt out by row.
  std::function<NodePtr()> make_worker;

  /// Called once for each sink, while the graph is built.
  std::function<ResultTaker()> make_taker;
};

/// A source, an emitter if `workers` is above 1, the workers and a sink. With `chain` the emitter
/// is on the source's thread, and each worker has a sink of its own, on its thread.
StreamGraph graph_of(const FlowFarm& farm, const Settings& settings);

}  // namespace headrace::detail
