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
  /// A flow that this many payloads have not identified stays `other`. Keep-alives and payloads too
  /// short to be evidence do not count.
  static constexpr int kMostPayloads = 8;

  /// This many TCP segments that come early or again count as one payload, since the one that tells
  /// may be yet to come. They are not free, as a capture may have lost that one.
  static constexpr int kStraysPerPayload = 8;

  /// Takes the flow's next packet, and returns the protocol as it is known with that.
  Protocol inspect(const Segment& segment) noexcept {
    if (!is_settled()) look_at(segment);
    return protocol_;
  }

  /// No later packet will change the protocol.
  [[nodiscard]] bool is_settled() const noexcept { return patience_ <= 0; }

 private:
  void look_at(const Segment& segment) noexcept;
  bool follows_in_order(const Segment& segment) noexcept;
  Protocol of_tcp(const Segment& segment) noexcept;

  std::array<std::uint32_t, 2> next_sequence_{};
  std::int16_t patience_ = kMostPayloads * kStraysPerPayload;
  std::array<bool, 2> has_begun_{};
  Protocol protocol_ = Protocol::other;
  // A bit for each direction. Either alone could be FTP or Redis.
  std::uint8_t pop3_commands_ = 0;
  std::uint8_t pop3_replies_ = 0;
};

}  // namespace headrace::detail
