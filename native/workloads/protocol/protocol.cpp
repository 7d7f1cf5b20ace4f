#include "protocol/protocol.hpp"

#include <deque>
#include <memory>
#include <utility>

#include "headrace/platform/arguments.hpp"
#include "packets/flow_farm.hpp"
#include "packets/flow_table.hpp"

namespace headrace::detail {
namespace {

constexpr long long kDefaultFlows = 4000;
constexpr long long kMostFlows = 100'000;

class Identifier final : public Node {
 public:
  void process(const Batch& batch) override {
    if (labels_.size() < batch.size) labels_.resize(batch.size);
    Label* next = labels_.data();
    for (const Packet& packet : batch.tuples_as<Packet>()) *next++ = label_of(packet);
    Batch labelled = batch;
    labelled.set_tuples(labels_.data(), batch.size);
    out().send(labelled);
  }

 private:
  Label label_of(const Packet& packet) {
    const auto segment = decode(packet);
    if (!segment) return {.row = packet.row};
    const auto [flow, is_new] = flows_.find(segment->flow(), packet.row);
    return {.row = packet.row, .protocol = flow.inspect(*segment), .begins_flow = is_new};
  }

  FlowTable<Identification> flows_;
  std::vector<Label> labels_;
};

/// Each sink adds a tally to `tallies`.
FlowFarm farm_into(std::deque<Tally>& tallies) {
  const auto make_taker = [&tallies]() -> ResultTaker {
    return [&tally = tallies.emplace_back()](const Batch& batch) {
      for (const Label label : batch.tuples_as<Label>()) tally.add(label);
    };
  };
  return {.worker_name = "identifier",
          .make_worker = [] { return std::make_unique<Identifier>(); },
          .make_taker = make_taker};
}

std::uint32_t flows_of(const Settings& settings) {
  const auto flows = settings.get("protocol.flows", kDefaultFlows);
  require_between("protocol.flows", flows, 1, kMostFlows);
  return static_cast<std::uint32_t>(flows);
}

/// The sinks do not know when the clock runs, so the timed part is counted in the labels that
/// theirs were checked against.
void add_counts(Report& report, std::span<const Label> labels) {
  const auto count = [&report](const char* column) {
    return static_cast<std::uint64_t>(std::get<std::int64_t>(report.columns.at(column)));
  };
  const Tally timed = tally_of(labels, count("warmup_tuples"), count("tuples_in"));
  for (std::size_t at = 0; at < kProtocolNames.size(); ++at) {
    report.set("packets_" + std::string(kProtocolNames[at]), timed.packets[at]);
  }
  report.set("flows", timed.flows);
}

}  // namespace

Plan plan_protocol(const Settings& settings) {
  flows_of(settings);
  std::deque<Tally> tallies;
  return graph_of(farm_into(tallies), settings).plan;
}

Report run_protocol(const Settings& settings, const Columns& columns) {
  if (columns.empty()) {
    return run_protocol_on(generate_mix(flows_of(settings), settings.seed()), settings);
  }
  LabelledTraffic capture{Traffic(columns), {}};
  capture.labels = reference_labels(capture.traffic.packets());
  return run_protocol_on(capture, settings);
}

Report run_protocol_on(const LabelledTraffic& input, const Settings& settings) {
  std::deque<Tally> tallies;
  const StreamTrial trial(graph_of(farm_into(tallies), settings), input.traffic.lap(), settings);
  Tally seen;
  for (const Tally& tally : tallies) seen.add(tally);
  const std::string fault = seen.difference_from(tally_of(input.labels, 0, trial.tuples_sent()));
  Report report = trial.report(fault);
  if (fault.empty()) add_counts(report, input.labels);
  return report;
}

}  // namespace headrace::detail
