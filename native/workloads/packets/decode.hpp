#pragma once

#include <cstdint>
#include <optional>

#include "packets/flow_key.hpp"
#include "packets/packet.hpp"

namespace headrace::detail {

inline constexpr std::uint8_t kTcpFin = 0x01;
inline constexpr std::uint8_t kTcpSyn = 0x02;
inline constexpr std::uint8_t kTcpAck = 0x10;

/// A TCP segment or a UDP datagram.
struct Segment {
  Endpoint source;
  Endpoint destination;
  Transport transport = Transport::tcp;
  std::uint8_t flags = 0;      ///< of TCP
  std::uint32_t sequence = 0;  ///< of TCP

  /// The payload's length by the headers. A snap length can leave `payload` shorter.
  std::uint32_t length = 0;
  Bytes payload;

  [[nodiscard]] FlowKey flow() const noexcept { return {transport, source, destination}; }

  /// The sequence number of the payload, which follows that of a SYN.
  [[nodiscard]] std::uint32_t first_byte() const noexcept {
    return sequence + ((flags & kTcpSyn) != 0 ? 1 : 0);
  }

  /// 0 for one direction of a flow, and 1 for the other.
  [[nodiscard]] std::size_t direction() const noexcept { return destination < source ? 1 : 0; }
};

/// Safe for any bytes. Gives nothing for a packet that is in no flow: one without TCP or UDP (ICMP
/// too, whatever it quotes), a fragment after the first, or one whose headers are bad or cut short.
/// In a tunnel of IP in IP or GRE, the addresses are the innermost.
std::optional<Segment> decode(const Packet& packet) noexcept;

}  // namespace headrace::detail
