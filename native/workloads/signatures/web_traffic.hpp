#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "packets/frames.hpp"
#include "signatures/detection.hpp"

namespace headrace::detail {

struct WebTraffic {
  Frames frames;
  std::vector<Detection> planted;  ///< in order
};

/// Whole HTTP connections, whose bodies hold some signatures, inside a packet or across two, and
/// some near misses. A few connections are not HTTP, and what they hold does not count as planted.
WebTraffic generate_web_traffic(const Signatures& signatures, std::size_t connections,
                                std::uint64_t seed);

}  // namespace headrace::detail
