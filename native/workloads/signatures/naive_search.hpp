#pragma once

// The reference. It shares with the workers only the decoding of packets and the naming of flows.

#include <functional>
#include <span>

#include "packets/packet.hpp"
#include "signatures/detection.hpp"

namespace headrace::detail {

/// Puts each direction of each HTTP flow together, and compares the signatures at every byte. It
/// reports, in any order, every match. Of a byte that came twice, the first copy counts.
void search_naively(std::span<const Packet> packets, const Signatures& signatures,
                    const std::function<void(const Detection&)>& report);

}  // namespace headrace::detail
