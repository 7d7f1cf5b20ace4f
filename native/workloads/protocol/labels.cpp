#include "protocol/labels.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "packets/flow_table.hpp"

namespace headrace::detail {

void Tally::add(const Tally& other, std::uint64_t times) noexcept {
  for (std::size_t at = 0; at < packets.size(); ++at) packets[at] += other.packets[at] * times;
  flows += other.flows * times;
  checksum += other.checksum * times;
}

std::string Tally::difference_from(const Tally& expected) const {
  for (std::size_t at = 0; at < packets.size(); ++at) {
    if (packets[at] == expected.packets[at]) continue;
    return std::to_string(packets[at]) + " packets were labelled " +
           std::string(kProtocolNames[at]) + ", not " + std::to_string(expected.packets[at]);
  }
  if (flows != expected.flows) {
    return std::to_string(flows) + " flows began, not " + std::to_string(expected.flows);
  }
  return checksum == expected.checksum ? "" : "a label went to the wrong packet";
}

Tally tally_of(std::span<const Label> lap, std::uint64_t first, std::uint64_t count) {
  Tally whole_lap;
  for (const Label label : lap) whole_lap.add(label);
  Tally tally;
  tally.add(whole_lap, count / lap.size());
  for (std::uint64_t at = 0; at < count % lap.size(); ++at)
    tally.add(lap[(first + at) % lap.size()]);
  return tally;
}

std::vector<Label> reference_labels(std::span<const Packet> packets) {
  struct Flow {
    Identification identification;
    RowIndex last_row = 0;
  };
  std::map<std::tuple<Transport, Endpoint, Endpoint>, Flow> flows;
  std::vector<Label> labels(packets.size());
  for (RowIndex row = 0; row < packets.size(); ++row) {
    Label& label = labels[row];
    label.row = row;
    const auto segment = decode(packets[row]);
    if (!segment) continue;
    const auto [low, high] = std::minmax(segment->source, segment->destination);
    const auto [found, is_first] = flows.try_emplace({segment->transport, low, high});
    Flow& flow = found->second;
    label.begins_flow = is_first || row - flow.last_row > kFlowHorizon;
    if (label.begins_flow) flow = {};
    flow.last_row = row;
    label.protocol = flow.identification.inspect(*segment);
  }
  return labels;
}

}  // namespace headrace::detail
