#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "packets/decode.hpp"

namespace headrace::detail {

enum class Protocol : std::uint8_t { http, tls, dns, ssh, smtp, pop3, imap, ntp, dhcp, sip, other };

inline constexpr auto kProtocolNames = std::to_array<std::string_view>(
    {"http", "tls", "dns", "ssh", "smtp", "pop3", "imap", "ntp", "dhcp", "sip", "other"});

/// What is known of one flow's protocol.
class Identification {
 public:
  /// A flow that this many payloads have not identified stays `other`.
  static constexpr std::uint8_t kMostPayloads = 8;

  /// Takes the flow's next packet, and returns the protocol as it is known with that.
  Protocol inspect(const Segment& segment) noexcept {
    if (payloads_left_ != 0 && !segment.payload.empty()) look_at(segment);
    return protocol_;
  }

 private:
  void look_at(const Segment& segment) noexcept;
  Protocol of_tcp(const Segment& segment) noexcept;

  Protocol protocol_ = Protocol::other;
  std::uint8_t payloads_left_ = kMostPayloads;
  // A bit for each direction. Either alone could be FTP or Redis.
  std::uint8_t pop3_commands_ = 0;
  std::uint8_t pop3_replies_ = 0;
};

}  // namespace headrace::detail
