#include "protocol/protocol.hpp"

#include <algorithm>
#include <cctype>
#include <deque>
#include <memory>
#include <utility>

#include "packets/flow_farm.hpp"
#include "packets/flow_table.hpp"

namespace headrace::detail {
namespace {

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
  return WorkloadKeys(settings, "protocol").count<std::uint32_t>("flows");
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

ColumnDeclaration column_of(std::string_view protocol) {
  const std::string name = "packets_" + std::string(protocol);
  if (protocol == kProtocolNames.back()) {
    return {name, "packets", "Other packets",
            "",   "count",   "Those of the tuples in whose protocol was not known, or not yet."};
  }
  std::string title(protocol);
  std::ranges::transform(title, title.begin(),
                         [](char c) { return static_cast<char>(std::toupper(c)); });
  return {name, "packets", title + " packets",
          "",   "count",   "Those of the tuples in that were labelled " + title + "."};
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

HEADRACE_WORKLOAD(protocol) {
  part.description =
      "Identifies the application protocol of each packet's flow, from the flow's first payloads.";
  part.is_stream({plan_protocol, run_protocol});
  part.trait("reads_files");
  part.trait("reads_captures");
  part.count("flows", 1, 100'000,
             "Flows in a lap of generated traffic; an eighth of them are open at once.")
      .by_default(4000)
      .unless("input.path");
  part.columns = {
      {"flows", "packets", "Flows", "", "count", "Flows that began while the clock ran."}};
  for (const std::string_view name : kProtocolNames) part.columns.push_back(column_of(name));
}

}  // namespace headrace::detail
