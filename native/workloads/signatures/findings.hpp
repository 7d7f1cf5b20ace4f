#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "packets/flow_key.hpp"
#include "packets/packet.hpp"
#include "signatures/detection.hpp"

namespace headrace::detail {

/// What was found in some packets. Those of single packets add up to it, in any order.
struct Findings {
  std::uint64_t packets = 0;
  std::uint64_t matches = 0;
  std::uint64_t checksum = 0;  ///< of the rows, and of each match's signature and place

  static Findings in_packet(RowIndex row, std::span<const Match> found = {}) noexcept {
    Findings findings{.packets = 1, .checksum = stirred(~std::uint64_t{row})};
    for (const Match match : found) findings.add({row, match});
    return findings;
  }

  void add(const Detection& detection) noexcept {
    ++matches;
    checksum += stirred(stirred(std::uint64_t{detection.row} << 32 | detection.match.end) +
                        detection.match.signature);
  }

  void add(const Findings& other, std::uint64_t times = 1) noexcept {
    packets += times * other.packets;
    matches += times * other.matches;
    checksum += times * other.checksum;
  }
};

/// What a naive search finds in the first `sent` packets of a lap that is sent over and over.
class ExpectedFindings {
 public:
  /// `planted` is in order.
  ExpectedFindings(std::span<const Packet> lap, std::uint64_t sent, const Signatures& signatures,
                   std::span<const Detection> planted);

  [[nodiscard]] Findings in_first(std::uint64_t packets) const;

  /// Empty if `found` is right for all that was sent, and so includes all that was planted.
  [[nodiscard]] std::string fault_in(const Findings& found) const;

 private:
  std::uint64_t sent_;
  std::vector<Findings> of_row_;
  std::int64_t overlooked_plants_ = 0;
};

}  // namespace headrace::detail
