#include "protocol/identify.hpp"

#include <algorithm>
#include <initializer_list>

namespace headrace::detail {
namespace {

using Text = std::string_view;

/// A payload's first line that is not empty, around its first space.
struct Line {
  explicit Line(Bytes payload) noexcept : all(text_of(payload)) {
    all.remove_prefix(std::min(all.find_first_not_of("\r\n"), all.size()));
    const std::size_t end = all.find('\n');
    is_whole = end != Text::npos;
    all = all.substr(0, end);
    if (all.ends_with('\r')) all.remove_suffix(1);
    word = all.substr(0, all.find(' '));
    rest = all.substr(std::min(word.size() + 1, all.size()));
  }

  Text all;
  Text word;
  Text rest;
  bool is_whole;
};

bool is_digit(char letter) noexcept { return letter >= '0' && letter <= '9'; }
char capital(char letter) noexcept {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

/// These two take `text` in either case.
bool begins_with(Text text, Text capitals) noexcept {
  return std::ranges::equal(text.substr(0, capitals.size()), capitals, {}, capital);
}

bool is_among(Text text, std::initializer_list<Text> words) noexcept {
  return std::ranges::any_of(
      words, [text](Text word) { return text.size() == word.size() && begins_with(text, word); });
}

bool begins_with_status(Text text) noexcept {
  return text.size() >= 3 && std::ranges::all_of(text.substr(0, 3), is_digit);
}

bool uses_port(const Segment& segment, std::uint16_t port) noexcept {
  return segment.source.port == port || segment.destination.port == port;
}

bool is_http(const Line& line) noexcept {
  if (is_among(line.word, {"HTTP/1.1", "HTTP/1.0"})) return begins_with_status(line.rest);
  if (line.is_whole) {
    return line.rest.ends_with(" HTTP/1.1") || line.rest.ends_with(" HTTP/1.0") ||
           line.all == "PRI * HTTP/2.0";
  }
  return line.rest.starts_with('/') &&
         is_among(line.word, {"GET", "POST", "HEAD", "PUT", "DELETE", "OPTIONS", "PATCH"});
}

bool is_sip(const Line& line) noexcept {
  if (line.word == "SIP/2.0") return begins_with_status(line.rest);
  if (line.is_whole) return line.rest.ends_with(" SIP/2.0");
  return begins_with(line.rest, "SIP:") || begins_with(line.rest, "SIPS:");
}

bool is_ssh(const Line& line) noexcept {
  return line.word.starts_with("SSH-2.0-") || line.word.starts_with("SSH-1.");
}

bool is_smtp(const Line& line) noexcept {
  // FTP greets with 220 too.
  if (line.all.starts_with("220")) return line.all.find("SMTP") != Text::npos;
  return (is_among(line.word, {"EHLO", "HELO"}) && !line.rest.empty()) ||
         begins_with(line.all, "MAIL FROM:") || begins_with(line.all, "RCPT TO:");
}

bool is_imap(const Line& line) noexcept {
  const Text second = line.rest.substr(0, line.rest.find(' '));
  if (line.word == "*") return is_among(second, {"OK", "PREAUTH", "CAPABILITY"});
  const auto is_tag = [](char letter) {
    return is_digit(letter) || letter == '.' || (capital(letter) >= 'A' && capital(letter) <= 'Z');
  };
  // Without the digit that clients put into their tags, "USER login" would be one.
  return line.is_whole && std::ranges::all_of(line.word, is_tag) &&
         std::ranges::any_of(line.word, is_digit) && !begins_with_status(line.word) &&
         is_among(second, {"CAPABILITY", "LOGIN", "AUTHENTICATE", "STARTTLS", "SELECT", "EXAMINE",
                           "FETCH", "UID", "IDLE"});
}

bool is_pop3_command(const Line& line) noexcept {
  return is_among(line.word, {"CAPA", "USER", "APOP", "STLS", "STAT", "LIST", "UIDL", "RETR"}) ||
         is_among(line.all, {"AUTH", "AUTH PLAIN", "AUTH LOGIN"});
}

bool is_tls(Bytes payload) noexcept {
  constexpr std::uint8_t kHandshake = 22;
  constexpr std::uint8_t kApplicationData = 23;
  constexpr std::size_t kLongestRecord = 16384 + 2048;
  if (payload.size() < 6) return false;
  const auto has_version_at = [payload](std::size_t at) {
    return payload[at] == 3 && payload[at + 1] <= 3;
  };
  // An old client offers TLS in a hello of SSL 2.
  if (payload[0] >= 0x80) {
    return (be16(payload, 0) & 0x7fffU) + 2 == payload.size() && payload[2] == 1 &&
           has_version_at(3);
  }
  if (!has_version_at(1) || be16(payload, 3) == 0 || be16(payload, 3) > kLongestRecord)
    return false;
  const bool is_hello = payload[0] == kHandshake && (payload[5] == 1 || payload[5] == 2);
  return is_hello || payload[0] == kApplicationData;
}

/// A header, and one well-formed question.
bool is_dns(Bytes message) noexcept {
  constexpr std::size_t kHeader = 12;
  constexpr std::size_t kLongestName = 255;
  if (message.size() <= kHeader || (message[2] >> 3 & 15) > 5 || be16(message, 4) != 1)
    return false;
  if (message[6] != 0 || message[8] != 0 || message[10] != 0) return false;  // too many records
  std::size_t at = kHeader;
  while (message[at] != 0) {
    if (message[at] > 63) return false;
    at += 1U + message[at];
    if (at >= std::min(message.size(), kHeader + kLongestName)) return false;
  }
  if (at + 5 > message.size()) return false;
  const std::uint16_t type = be16(message, at + 1);
  const unsigned question_class = be16(message, at + 3) & 0x7fffU;
  // NetBIOS borrows the format, with names of 32 letters and two types of its own.
  const bool is_netbios = message[kHeader] == 32 && (type == 32 || type == 33);
  return type != 0 && !is_netbios &&
         (question_class == 1 || question_class == 3 || question_class == 255);
}

/// A message follows its length, which some clients send in a segment of its own.
bool is_dns_over_tcp(Bytes payload) noexcept {
  return payload.size() > 2 && (is_dns(payload.subspan(2)) || is_dns(payload));
}

/// Its header has so few fixed bits that the port must agree.
bool is_ntp(const Segment& segment) noexcept {
  const int version = segment.payload[0] >> 3 & 7;
  const int mode = segment.payload[0] & 7;
  const bool is_control = mode >= 6;
  return uses_port(segment, 123) && version >= 1 && version <= 4 &&
         segment.length >= (is_control ? 8U : 48U) && segment.length % 4 == 0;
}

bool is_dhcp_v4(const Segment& segment) noexcept {
  constexpr std::size_t kCookieAt = 236;
  const Bytes payload = segment.payload;
  if (segment.length < kCookieAt + 4 || (payload[0] != 1 && payload[0] != 2)) return false;
  if (payload.size() >= kCookieAt + 4) return be32(payload, kCookieAt) == 0x63825363;
  return uses_port(segment, 67);  // the snap length has cut the cookie off
}

/// A known type, then options that end where the message does.
bool is_dhcp_v6(const Segment& segment) noexcept {
  const Bytes payload = segment.payload;
  if (!uses_port(segment, 547) || payload[0] < 1 || payload[0] > 13) return false;
  const bool is_relayed = payload[0] >= 12;
  std::size_t at = is_relayed ? 34 : 4;
  while (at + 4 <= payload.size()) at += 4U + be16(payload, at + 2);
  return payload.size() < segment.length ? at <= segment.length : at == segment.length;
}

Protocol of_udp(const Segment& segment) noexcept {
  if (is_dhcp_v4(segment) || is_dhcp_v6(segment)) return Protocol::dhcp;
  if (is_dns(segment.payload)) return Protocol::dns;
  if (is_ntp(segment)) return Protocol::ntp;
  return is_sip(Line(segment.payload)) ? Protocol::sip : Protocol::other;
}

/// Whether a payload that fits no protocol speaks against them all.
bool is_evidence(const Segment& segment) noexcept {
  constexpr std::size_t kShortestOpening = Text("EHLO a\r\n").size();
  constexpr std::size_t kLongestKeepAlive = 128;
  constexpr std::uint32_t kStunCookie = 0x2112a442;
  const Bytes payload = segment.payload;
  if (payload.size() < kShortestOpening) return false;
  if (payload.size() > kLongestKeepAlive) return true;
  // SIP's phones keep a path open with blanks, or with STUN.
  const auto is_blank = [](std::uint8_t byte) {
    return byte == '\r' || byte == '\n' || byte == ' ' || byte == 0;
  };
  return be32(payload, 4) != kStunCookie && !std::ranges::all_of(payload, is_blank);
}

}  // namespace

void Identification::look_at(const Segment& segment) noexcept {
  const bool is_tcp = segment.transport == Transport::tcp;
  const bool is_stray = is_tcp && !follows_in_order(segment);
  if (segment.payload.empty()) return;
  protocol_ = is_tcp ? of_tcp(segment) : of_udp(segment);
  if (protocol_ != Protocol::other) {
    patience_ = 0;
  } else if (is_evidence(segment)) {
    patience_ = static_cast<std::int16_t>(patience_ - (is_stray ? 1 : kStraysPerPayload));
  }
}

bool Identification::follows_in_order(const Segment& segment) noexcept {
  const std::size_t side = segment.direction();
  const bool opens = (segment.flags & kTcpSyn) != 0;
  if (!opens && has_begun_[side] && segment.sequence != next_sequence_[side]) return false;
  has_begun_[side] = has_begun_[side] || opens || segment.length != 0;
  next_sequence_[side] = segment.first_byte() + segment.length;
  return true;
}

Protocol Identification::of_tcp(const Segment& segment) noexcept {
  if (is_tls(segment.payload)) return Protocol::tls;
  if (is_dns_over_tcp(segment.payload)) return Protocol::dns;
  const Line line(segment.payload);
  if (is_http(line)) return Protocol::http;
  if (is_ssh(line)) return Protocol::ssh;
  if (is_sip(line)) return Protocol::sip;
  if (is_smtp(line)) return Protocol::smtp;
  if (is_imap(line)) return Protocol::imap;
  if (is_pop3_command(line)) pop3_commands_ |= 1U << segment.direction();
  if (line.word == "+OK" || line.word == "-ERR") pop3_replies_ |= 2U >> segment.direction();
  return (pop3_commands_ & pop3_replies_) != 0 ? Protocol::pop3 : Protocol::other;
}

}  // namespace headrace::detail
