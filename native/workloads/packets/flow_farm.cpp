#include "packets/flow_farm.hpp"

#include <memory>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "packets/decode.hpp"

namespace headrace::detail {
namespace {

class FlowEmitter final : public Node {
 public:
  explicit FlowEmitter(std::size_t workers) : rows_of_lane_(workers) {}

  void process(const Batch& batch) override {
    const auto packets = batch.tuples_as<Packet>();
    if (batch.size == 1) return out().send(batch, lane_of(packets.front()));
    for (RowIndex row = 0; row < batch.size; ++row) {
      rows_of_lane_[lane_of(packets[row])].push_back(row);
    }
    for (LaneIndex lane = 0; lane < rows_of_lane_.size(); ++lane) {
      out().send_rows(batch, rows_of_lane_[lane], lane);
      rows_of_lane_[lane].clear();
    }
  }

 private:
  /// By the high half of the hash, since flow tables use the low one.
  [[nodiscard]] LaneIndex lane_of(const Packet& packet) const noexcept {
    const auto segment = decode(packet);
    const std::uint64_t hash = segment ? segment->flow().hash() : stirred(packet.row);
    return static_cast<LaneIndex>((hash >> 32) * rows_of_lane_.size() >> 32);
  }

  std::vector<std::vector<RowIndex>> rows_of_lane_;
};

}  // namespace

StreamGraph graph_of(const FlowFarm& farm, const Settings& settings) {
  const std::size_t count = settings.workers();
  const bool chains = settings.chain();

  StreamGraph graph(settings);
  std::vector<Block> stages{Block::of(graph.add_source(settings.run().batch))};
  if (count > 1) {
    stages.push_back(
        Block::of(graph.add("emitter", [count] { return std::make_unique<FlowEmitter>(count); })));
  }
  std::vector<Block> workers;
  for (std::size_t worker = 0; worker < count; ++worker) {
    const std::string number = count > 1 ? std::to_string(worker) : "";
    workers.push_back(Block::of(graph.add(farm.worker_name + number, farm.make_worker)));
    if (!chains) continue;
    const NodeId sink = graph.add_sink("sink" + number, farm.make_taker());
    graph.plan.pipeline({workers.back(), Block::of(sink)});
    graph.plan.fuse_into_senders(sink);
  }
  stages.push_back(Block::parallel(workers));
  if (!chains) stages.push_back(Block::of(graph.add_sink("sink", farm.make_taker())));
  graph.plan.pipeline(stages);
  if (chains && count > 1) graph.plan.fuse_into_senders(stages[1].entries.front());
  return graph;
}

}  // namespace headrace::detail
