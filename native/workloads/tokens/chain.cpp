#include "tokens/chain.hpp"

#include <vector>

#include "headrace/platform/arguments.hpp"
#include "headrace/queue.hpp"
#include "tokens/tokens.hpp"
#include "trial/stream_trial.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kTokenBytes = sizeof(Queue::Item);

/// A source, `relays` stages and a sink, each on a thread of its own.
StreamGraph chain_of(std::size_t relays, const Settings& settings, Receipt& receipt) {
  StreamGraph graph(settings);
  std::vector<Block> nodes{Block::of(graph.add_source(settings.run().batch))};
  for (std::size_t relay = 0; relay < relays; ++relay) {
    nodes.push_back(Block::of(
        graph.add("stage" + std::to_string(relay), [] { return std::make_unique<Node>(); })));
  }
  nodes.push_back(Block::of(graph.add_sink(
      "sink", [&receipt](const Batch& batch) { receipt.add_all<kTokenBytes>(batch); })));
  graph.plan.pipeline(nodes);
  return graph;
}

/// A queue holds bare tokens here, as many as the native channel does.
StreamGraph channel_of(const Settings& settings, Receipt& receipt) {
  StreamGraph graph = chain_of(0, settings, receipt);
  graph.plan[graph.plan.threads().front().front()].sends_words = true;
  const RunOptions options = settings.run();
  if (const std::size_t tokens = options.capacity * options.batch;
      options.has_queue() && tokens > Queue::kLargestCapacity) {
    throw Unsupported("capacity times batch is " + std::to_string(tokens) +
                      " tokens, and a queue can be given " +
                      std::to_string(Queue::kLargestCapacity) + " at most; lower either");
  }
  return graph;
}

/// Checks that `receipt` then has all the tokens, in order.
Report run_chain(const StreamGraph& graph, const Receipt& receipt, const Settings& settings) {
  const TokenLap<kTokenBytes> tokens(settings.seed());
  const StreamTrial trial(graph, tokens.lap(), settings);
  return trial.report(receipt.difference_from(tokens.receipt_of(trial.tuples_sent()), "the sink"));
}

/// Chained, the sink is itself the last stage.
std::size_t relays_of_pipeline(const Settings& settings) {
  return settings.workers() - (settings.chain() ? 1 : 0);
}

}  // namespace

Plan plan_channel(const Settings& settings) {
  Receipt receipt;
  return channel_of(settings, receipt).plan;
}

Report run_channel(const Settings& settings, const Columns& /*columns*/) {
  Receipt receipt;
  return run_chain(channel_of(settings, receipt), receipt, settings);
}

Plan plan_pipeline(const Settings& settings) {
  Receipt receipt;
  return chain_of(relays_of_pipeline(settings), settings, receipt).plan;
}

Report run_pipeline(const Settings& settings, const Columns& /*columns*/) {
  const std::size_t relays = relays_of_pipeline(settings);
  Receipt receipt;
  Report report = run_chain(chain_of(relays, settings, receipt), receipt, settings);
  const auto for_each_hop = [&](const char* column, const char* of_whole_way) {
    if (const auto* transit = std::get_if<double>(&report.columns.at(of_whole_way))) {
      report.set(column, *transit / static_cast<double>(relays + 1));
    }
  };
  for_each_hop("hop_latency_us", "transit_mean_us");
  for_each_hop("hop_latency_p50_us", "transit_p50_us");
  return report;
}

}  // namespace headrace::detail
