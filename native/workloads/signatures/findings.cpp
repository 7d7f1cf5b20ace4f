#include "signatures/findings.hpp"

#include <algorithm>

#include "signatures/naive_search.hpp"

namespace headrace::detail {

ExpectedFindings::ExpectedFindings(std::span<const Packet> lap, std::uint64_t sent,
                                   const Signatures& signatures, std::span<const Detection> planted)
    : sent_(sent) {
  const auto packets = lap.first(std::min<std::uint64_t>(lap.size(), sent));
  of_row_.reserve(packets.size());
  for (const Packet& packet : packets) of_row_.push_back(Findings::in_packet(packet.row));
  overlooked_plants_ = std::ranges::count_if(
      planted, [&](const Detection& plant) { return plant.row < packets.size(); });
  search_naively(packets, signatures, [&](const Detection& detection) {
    of_row_[detection.row].add(detection);
    if (std::ranges::binary_search(planted, detection)) --overlooked_plants_;
  });
}

Findings ExpectedFindings::in_first(std::uint64_t packets) const {
  Findings all;
  for (std::size_t row = 0; row < of_row_.size(); ++row) {
    all.add(of_row_[row], packets / of_row_.size() + (row < packets % of_row_.size() ? 1 : 0));
  }
  return all;
}

std::string ExpectedFindings::fault_in(const Findings& found) const {
  const Findings expected = in_first(sent_);
  if (found.packets != expected.packets) {
    return "scanned " + std::to_string(found.packets) + " packets, not " +
           std::to_string(expected.packets);
  }
  if (found.matches != expected.matches) {
    return "found " + std::to_string(found.matches) + " matches, not " +
           std::to_string(expected.matches);
  }
  if (found.checksum != expected.checksum) return "a match has the wrong signature or place";
  if (overlooked_plants_ == 0) return "";
  return "missed " + std::to_string(overlooked_plants_) + " of the planted matches";
}

}  // namespace headrace::detail
