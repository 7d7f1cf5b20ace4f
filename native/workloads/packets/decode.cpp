#include "packets/decode.hpp"

#include <algorithm>
#include <bit>

namespace headrace::detail {
namespace {

// Numbers of IP's protocols and extension headers.
constexpr std::uint8_t kHopByHop = 0;
constexpr std::uint8_t kIpv4 = 4;
constexpr std::uint8_t kIpv6 = 41;
constexpr std::uint8_t kRouting = 43;
constexpr std::uint8_t kFragment = 44;
constexpr std::uint8_t kGre = 47;
constexpr std::uint8_t kAuthentication = 51;
constexpr std::uint8_t kNothing = 59;
constexpr std::uint8_t kDestinationOptions = 60;

/// Takes the headers off a frame. Each step returns the number of the header that comes next.
class Decoder {
 public:
  Decoder(Bytes frame, Segment& segment) noexcept : rest_(frame), segment_(segment) {}

  bool decode(LinkType link) noexcept {
    // Each step takes at least four bytes, so this ends.
    for (std::uint8_t next = link_header(link);;) {
      switch (next) {
        case static_cast<std::uint8_t>(Transport::tcp):
          return tcp();
        case static_cast<std::uint8_t>(Transport::udp):
          return udp();
        case kIpv4:
          next = ipv4();
          break;
        case kIpv6:
          next = ipv6();
          break;
        case kGre:
          next = gre();
          break;
        case kHopByHop:
        case kRouting:
        case kFragment:
        case kAuthentication:
        case kDestinationOptions:
          next = extension(next);
          break;
        default:
          return false;
      }
    }
  }

 private:
  std::uint8_t link_header(LinkType link) noexcept {
    switch (link) {
      case LinkType::ethernet:
        return by_ether_type(14, 12);
      case LinkType::linux_cooked:
        return by_ether_type(16, 14);
      case LinkType::linux_cooked_v2:
        return by_ether_type(20, 0);
      case LinkType::loopback:
        return loopback();
      case LinkType::raw_ip:
        return by_ip_version();
    }
    return kNothing;
  }

  std::uint8_t by_ether_type(std::size_t header, std::size_t type_at) noexcept {
    while (rest_.size() >= header) {
      const std::uint16_t type = be16(rest_, type_at);
      rest_ = rest_.subspan(header);
      if (type == 0x0800) return kIpv4;
      if (type == 0x86dd) return kIpv6;
      if (type == 0x8847 || type == 0x8848) return mpls();
      if (type == 0x8864) return pppoe();
      const bool is_vlan = type == 0x8100 || type == 0x88a8 || type == 0x9100;
      const bool is_bridged_ethernet = type == 0x6558;
      if (!is_vlan && !is_bridged_ethernet) break;
      header = is_vlan ? 4 : 14;
      type_at = header - 2;
    }
    return kNothing;
  }

  /// Either step refuses what is not its version.
  [[nodiscard]] std::uint8_t by_ip_version() const noexcept {
    return !rest_.empty() && rest_[0] >> 4 == 6 ? kIpv6 : kIpv4;
  }

  /// Labels do not say what follows the last of them.
  std::uint8_t mpls() noexcept {
    while (rest_.size() >= 4) {
      const bool is_last = (rest_[2] & 1) != 0;
      rest_ = rest_.subspan(4);
      if (is_last) return by_ip_version();
    }
    return kNothing;
  }

  std::uint8_t pppoe() noexcept {
    if (rest_.size() < 8) return kNothing;
    const std::uint16_t protocol = be16(rest_, 6);
    rest_ = rest_.subspan(8);
    if (protocol == 0x0021) return kIpv4;
    return protocol == 0x0057 ? kIpv6 : kNothing;
  }

  /// A checksum, a key and a sequence number may follow the type. Version 1 is PPTP's.
  std::uint8_t gre() noexcept {
    constexpr unsigned kOptionalWords = 0xb000;
    constexpr unsigned kRoutingOrVersion = 0x4007;
    if (rest_.size() < 4 || (be16(rest_, 0) & kRoutingOrVersion) != 0) return kNothing;
    const auto words = static_cast<std::size_t>(std::popcount(be16(rest_, 0) & kOptionalWords));
    return by_ether_type(4 + 4 * words, 2);
  }

  /// The address family is in the capturing host's byte order, and each BSD has its own for IPv6.
  std::uint8_t loopback() noexcept {
    if (rest_.size() < 4) return kNothing;
    const std::uint32_t word = be32(rest_, 0);
    const std::uint32_t family = std::min(word, __builtin_bswap32(word));
    rest_ = rest_.subspan(4);
    if (family == 2) return kIpv4;
    return family == 23 || family == 24 || family == 28 || family == 30 ? kIpv6 : kNothing;
  }

  std::uint8_t ipv4() noexcept {
    if (rest_.size() < 20 || rest_[0] >> 4 != 4) return kNothing;
    const std::size_t header = (rest_[0] & 15U) * 4;
    const bool is_later_fragment = (be16(rest_, 6) & 0x1fff) != 0;
    if (header < 20 || is_later_fragment) return kNothing;
    segment_.source.address = ipv4_address(be32(rest_, 12));
    segment_.destination.address = ipv4_address(be32(rest_, 16));
    const std::uint8_t next = rest_[9];
    // A sender that leaves segmentation to its network card leaves the length at 0.
    const std::size_t total = be16(rest_, 2);
    end_at(total != 0 ? total : rest_.size());
    return skip(header) ? next : kNothing;
  }

  std::uint8_t ipv6() noexcept {
    if (rest_.size() < 40 || rest_[0] >> 4 != 6) return kNothing;
    segment_.source.address = {be64(8), be64(16)};
    segment_.destination.address = {be64(24), be64(32)};
    const std::uint8_t next = rest_[6];
    const std::size_t payload = be16(rest_, 4);
    end_at(payload != 0 ? 40 + payload : rest_.size());
    return skip(40) ? next : kNothing;
  }

  std::uint8_t extension(std::uint8_t kind) noexcept {
    if (rest_.size() < 8) return kNothing;
    const std::uint8_t next = rest_[0];
    if (kind == kFragment) return be16(rest_, 2) >> 3 == 0 && skip(8) ? next : kNothing;
    const std::size_t unit = kind == kAuthentication ? 4 : 8;
    return skip(8 + unit * rest_[1]) ? next : kNothing;
  }

  bool tcp() noexcept {
    if (rest_.size() < 20) return false;
    const std::size_t header = (rest_[12] >> 4U) * std::size_t{4};
    if (header < 20 || header > length_) return false;
    segment_.sequence = be32(rest_, 4);
    segment_.flags = rest_[13];
    finish(Transport::tcp, header, length_ - header);
    return true;
  }

  bool udp() noexcept {
    if (rest_.size() < 8) return false;
    // This counts the later fragments too. It is 0 in a datagram of over 64 KiB.
    const std::size_t total = be16(rest_, 4) != 0 ? be16(rest_, 4) : length_;
    if (total < 8) return false;
    end_at(total);
    finish(Transport::udp, 8, total - 8);
    return true;
  }

  void finish(Transport transport, std::size_t header, std::size_t length) noexcept {
    segment_.transport = transport;
    segment_.source.port = be16(rest_, 0);
    segment_.destination.port = be16(rest_, 2);
    segment_.length = static_cast<std::uint32_t>(length);
    segment_.payload = rest_.subspan(std::min(header, rest_.size()));
  }

  [[nodiscard]] std::uint64_t be64(std::size_t at) const noexcept {
    return std::uint64_t{be32(rest_, at)} << 32 | be32(rest_, at + 4);
  }

  /// Drops the link's padding.
  void end_at(std::size_t length) noexcept {
    length_ = length;
    rest_ = rest_.first(std::min(length, rest_.size()));
  }

  bool skip(std::size_t header) noexcept {
    if (header > rest_.size()) return false;
    rest_ = rest_.subspan(header);
    length_ -= header;
    return true;
  }

  Bytes rest_;
  std::size_t length_ = 0;  // of `rest_` before any snap length, once an IP header has told it
  Segment& segment_;
};

}  // namespace

std::optional<Segment> decode(const Packet& packet) noexcept {
  std::optional<Segment> segment(std::in_place);
  if (!Decoder(packet.bytes(), *segment).decode(packet.link)) segment.reset();
  return segment;
}

}  // namespace headrace::detail
