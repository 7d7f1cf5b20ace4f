#include "packets/frames.hpp"

#include <algorithm>

namespace headrace::detail {
namespace {

constexpr std::size_t kShortestFrame = 60;
constexpr std::uint64_t kLocalMac = 0x02'00'00'00'00'00;
constexpr std::uint64_t kHopLimit = 64;

using Buffer = std::vector<std::uint8_t>;

void put(Buffer& out, std::uint64_t number, std::size_t bytes) {
  while (bytes-- != 0) out.push_back(static_cast<std::uint8_t>(number >> 8 * bytes));
}

/// Writes at `at` the Internet checksum of all from `first` on, and of `sum`.
void put_checksum(Buffer& out, std::size_t at, std::size_t first, std::uint64_t sum) {
  const Bytes bytes = Bytes(out).subspan(first);
  for (std::size_t pair = 0; pair < bytes.size() / 2; ++pair) sum += be16(bytes, 2 * pair);
  if (bytes.size() % 2 != 0) sum += std::uint64_t{bytes.back()} << 8;
  // Never 0, which to UDP means that there is none.
  const std::uint64_t checksum = 0xffff - sum % 0xffff;
  out[at] = static_cast<std::uint8_t>(checksum >> 8);
  out[at + 1] = static_cast<std::uint8_t>(checksum);
}

void put_ipv4(Buffer& out, const Address& from, const Address& to, Transport transport,
              std::size_t length) {
  const std::size_t first = out.size();
  put(out, 0x4500, 2);
  put(out, 20 + length, 2);
  put(out, 0x4000, 4);  // do not fragment
  put(out, kHopLimit, 1);
  put(out, static_cast<std::uint8_t>(transport), 1);
  put(out, 0, 2);
  put(out, from[1], 4);
  put(out, to[1], 4);
  put_checksum(out, first + 10, first, 0);
}

void put_ipv6(Buffer& out, const Address& from, const Address& to, Transport transport,
              std::size_t length) {
  put(out, 0x6000'0000, 4);
  put(out, length, 2);
  put(out, static_cast<std::uint8_t>(transport), 1);
  put(out, kHopLimit, 1);
  for (const std::uint64_t half : {from[0], from[1], to[0], to[1]}) put(out, half, 8);
}

}  // namespace

Connection::Connection(Transport transport, const Endpoint& client, const Endpoint& server,
                       std::uint64_t seed)
    : transport_(transport),
      ends_{client, server},
      next_sequence_{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)} {}

Connection Connection::numbered(std::uint32_t number, Transport transport,
                                std::uint16_t server_port, std::mt19937_64& random) {
  // 10.0.0.0/8, and the ranges that are set aside for benchmarks and for documentation.
  constexpr std::uint32_t kClients = 0x0a00'0001;
  constexpr std::uint32_t kServers = 0xc612'0001;
  constexpr std::uint64_t kPrefix = 0x2001'0db8'0000'0000;
  const bool is_ipv6 = random() % 5 == 0;
  const auto address = [is_ipv6](std::uint32_t host) {
    return is_ipv6 ? Address{kPrefix, host} : ipv4_address(host);
  };
  const Endpoint client{address(kClients + number),
                        static_cast<std::uint16_t>(49152 + random() % 16384)};
  const Endpoint server{address(kServers + static_cast<std::uint32_t>(random() % 1000)),
                        server_port};
  return {transport, client, server, random()};
}

void Connection::send(Frames& frames, Party from, Bytes payload, std::uint8_t flags) {
  const auto side = static_cast<std::size_t>(from);
  const Endpoint& source = ends_[side];
  const Endpoint& destination = ends_[1 - side];
  const bool is_tcp = transport_ == Transport::tcp;
  const bool is_v4 = is_ipv4(source.address);
  const std::size_t length = (is_tcp ? 20 : 8) + payload.size();
  Buffer& out = frames.bytes;

  const std::size_t frame = out.size();
  put(out, kLocalMac + 1 - side, 6);
  put(out, kLocalMac + side, 6);
  put(out, is_v4 ? 0x0800 : 0x86dd, 2);
  (is_v4 ? put_ipv4 : put_ipv6)(out, source.address, destination.address, transport_, length);

  const std::size_t header = out.size();
  put(out, source.port, 2);
  put(out, destination.port, 2);
  if (is_tcp) {
    put(out, next_sequence_[side], 4);
    put(out, (flags & kTcpAck) != 0 ? next_sequence_[1 - side] : 0, 4);
    put(out, 0x5000U | flags, 2);
    put(out, 0xffff, 2);  // the window
    put(out, 0, 4);
    const std::size_t controls = (flags & (kTcpSyn | kTcpFin)) != 0 ? 1 : 0;
    next_sequence_[side] += static_cast<std::uint32_t>(payload.size() + controls);
  } else {
    put(out, length, 2);
    put(out, 0, 2);
  }
  out.insert(out.end(), payload.begin(), payload.end());
  const std::size_t addresses = header - (is_v4 ? 8 : 32);
  put_checksum(out, header + (is_tcp ? 16 : 6), addresses,
               length + static_cast<std::uint8_t>(transport_));

  out.resize(std::max(out.size(), frame + kShortestFrame));
  frames.sizes.push_back(static_cast<std::uint32_t>(out.size() - frame));
}

std::vector<std::uint32_t> interleave(std::span<const std::size_t> lengths, std::size_t open,
                                      std::mt19937_64& random) {
  struct Open {
    std::uint32_t flow;
    std::size_t left;
  };
  std::vector<Open> under_way;
  std::vector<std::uint32_t> order;
  for (std::uint32_t next = 0;;) {
    for (; next < lengths.size() && under_way.size() < std::max<std::size_t>(open, 1); ++next) {
      if (lengths[next] != 0) under_way.push_back({next, lengths[next]});
    }
    if (under_way.empty()) return order;
    Open& chosen = under_way[random() % under_way.size()];
    order.push_back(chosen.flow);
    if (--chosen.left != 0) continue;
    chosen = under_way.back();
    under_way.pop_back();
  }
}

}  // namespace headrace::detail
