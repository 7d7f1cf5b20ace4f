#pragma once

// Generated traffic.

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "packets/decode.hpp"

namespace headrace::detail {

/// The most payload that fits an Ethernet frame under IPv6 and TCP.
inline constexpr std::size_t kFullPayload = 1440;

/// Ethernet frames, end to end.
struct Frames {
  std::vector<std::uint8_t> bytes;
  std::vector<std::uint32_t> sizes;
};

enum class Party : std::uint8_t { client, server };

/// Writes the frames of one flow, with right lengths, sequence numbers and checksums.
class Connection {
 public:
  /// Both ends are IPv4, or neither. `seed` gives the first sequence numbers.
  Connection(Transport transport, const Endpoint& client, const Endpoint& server,
             std::uint64_t seed);

  /// With made-up addresses, of which a fifth are IPv6. Each `number` has a client of its own.
  static Connection numbered(std::uint32_t number, Transport transport, std::uint16_t server_port,
                             std::mt19937_64& random);

  /// Appends one frame. UDP ignores `flags`.
  void send(Frames& frames, Party from, Bytes payload, std::uint8_t flags = kTcpAck);

 private:
  Transport transport_;
  std::array<Endpoint, 2> ends_;
  std::array<std::uint32_t, 2> next_sequence_;
};

/// The flow of each packet of a lap, where flow `f` has `lengths[f]` packets. Flows begin in order,
/// `open` of them are under way at once, and each packet is from one of those at random.
std::vector<std::uint32_t> interleave(std::span<const std::size_t> lengths, std::size_t open,
                                      std::mt19937_64& random);

}  // namespace headrace::detail
