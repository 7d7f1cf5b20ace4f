#include "tokens/chain.hpp"

#include <vector>

namespace headrace::detail {
namespace {

constexpr std::size_t kTokenBytes = sizeof(SmallToken);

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

Report run_chain(std::size_t relays, const Settings& settings) {
  Receipt receipt;
  return run_on_small_tokens(chain_of(relays, settings, receipt), receipt, settings);
}

/// Chained, the sink is itself the last stage.
std::size_t relays_of_pipeline(const Settings& settings) {
  return settings.workers() - (settings.pattern().chain ? 1 : 0);
}

}  // namespace

Report run_on_small_tokens(const StreamGraph& graph, const Receipt& receipt,
                           const Settings& settings) {
  const TokenLap<kTokenBytes> tokens(settings.seed());
  const StreamTrial trial(graph, tokens.lap(), settings);
  return trial.report(receipt.difference_from(tokens.receipt_of(trial.tuples_sent()), "the sink"));
}

Plan plan_channel(const Settings& settings) {
  Receipt receipt;
  return chain_of(0, settings, receipt).plan;
}

Report run_channel(const Settings& settings, const Columns& /*columns*/) {
  return run_chain(0, settings);
}

Plan plan_pipeline(const Settings& settings) {
  Receipt receipt;
  return chain_of(relays_of_pipeline(settings), settings, receipt).plan;
}

Report run_pipeline(const Settings& settings, const Columns& /*columns*/) {
  const std::size_t relays = relays_of_pipeline(settings);
  Report report = run_chain(relays, settings);
  if (const auto* transit = std::get_if<double>(&report.columns.at("transit_mean_us"))) {
    report.set("hop_latency_us", *transit / static_cast<double>(relays + 1));
  }
  return report;
}

}  // namespace headrace::detail
