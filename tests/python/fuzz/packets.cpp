// Frames of any bytes, decoded under each link type and identified as one flow.

#include <array>
#include <cstdlib>
#include <vector>

#include "protocol/identify.hpp"

using namespace headrace::detail;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::array kLinks = {LinkType::loopback, LinkType::ethernet, LinkType::raw_ip,
                                 LinkType::linux_cooked, LinkType::linux_cooked_v2};
  Identification flow;
  for (const LinkType link : kLinks) {
    const auto segment = decode({data, static_cast<std::uint32_t>(size), 0, link});
    if (!segment) continue;
    const Bytes payload = segment->payload;
    const bool is_within = payload.empty() || (payload.data() >= data &&
                                               payload.data() + payload.size() <= data + size);
    if (!is_within || payload.size() > segment->length) std::abort();
    flow.inspect(*segment);
  }

  // Valid headers would cost the fuzzer most of its tries.
  for (const Transport transport : {Transport::tcp, Transport::udp}) {
    for (const std::uint16_t port : std::to_array<std::uint16_t>({53, 67, 123, 4000})) {
      Segment segment;
      segment.transport = transport;
      segment.destination.port = port;
      segment.length = static_cast<std::uint32_t>(size);
      segment.payload = {data, size};
      Identification().inspect(segment);
    }
  }
  return 0;
}
