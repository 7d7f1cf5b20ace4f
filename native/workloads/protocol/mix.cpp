#include "protocol/mix.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <utility>

namespace headrace::detail {
namespace {

using namespace std::string_literals;
using Random = std::mt19937_64;

constexpr std::uint32_t kFlowsPerOpenFlow = 8;
constexpr std::uint64_t kFlowsPerUnusualPort = 10;
constexpr std::size_t kLongestTransfer = 2000;
constexpr std::size_t kNoiseBytes = 1 << 16;

/// One packet. Its payload is `text`, and then `noise` bytes that stand for content or ciphertext.
struct Step {
  Party from;
  std::string text;
  std::size_t noise = 0;
  std::uint8_t flags = kTcpAck;
};

/// The packets of one flow.
class Script {
 public:
  Script(Transport transport, Random& random) : transport_(transport), random_(&random) {
    control(Party::client, kTcpSyn);
    control(Party::server, kTcpSyn | kTcpAck);
    control(Party::client, kTcpAck);
  }

  Script& client(std::string text, std::size_t noise = 0) {
    steps.push_back({Party::client, std::move(text), noise});
    return *this;
  }

  Script& server(std::string text, std::size_t noise = 0) {
    steps.push_back({Party::server, std::move(text), noise});
    return *this;
  }

  /// The last packet is the first to show what the flow is.
  Script& shows(Protocol shown) {
    protocol = shown;
    shown_at = steps.size() - 1;
    return *this;
  }

  /// A number of packets with a heavy tail (Pareto's), and an acknowledgement of every other.
  Script& transfer(Party from, const std::string& header = "", std::size_t size = kFullPayload) {
    const double uniform = static_cast<double>(1 + below(1'000'000)) / 1e6;
    const auto packets = static_cast<std::size_t>(3 * std::pow(uniform, -1 / 1.2));
    for (std::size_t packet = 0; packet < std::min(packets, kLongestTransfer); ++packet) {
      steps.push_back({from, header, size - header.size()});
      if (packet % 2 == 1) control(from == Party::client ? Party::server : Party::client, kTcpAck);
    }
    return *this;
  }

  void close() {
    control(Party::client, kTcpFin | kTcpAck);
    control(Party::server, kTcpFin | kTcpAck);
    control(Party::client, kTcpAck);
  }

  std::size_t below(std::size_t limit) { return (*random_)() % limit; }
  std::string host() { return "host" + std::to_string(1000 + below(9000)) + ".example"; }

  std::vector<Step> steps;
  Protocol protocol = Protocol::other;
  std::size_t shown_at = 0;

 private:
  void control(Party from, std::uint8_t flags) {
    if (transport_ == Transport::tcp) steps.push_back({from, "", 0, flags});
  }

  Transport transport_;
  Random* random_;
};

std::string two_bytes(std::size_t number) {
  return {static_cast<char>(number >> 8), static_cast<char>(number)};
}

void http(Script& script) {
  const std::string method = script.below(8) == 0 ? "POST" : "GET";
  script.client(method + " /index.html HTTP/1.1\r\nHost: " + script.host() + "\r\n\r\n");
  script.shows(Protocol::http).server("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n");
  script.transfer(Party::server);
}

void tls(Script& script) {
  const auto hello = [](char kind, std::size_t size) {
    return "\x16\x03\x01" + two_bytes(size + 6) + kind + '\0' + two_bytes(size + 2) + "\x03\x03";
  };
  const std::size_t size = 200 + script.below(400);
  script.client(hello(1, size), size).shows(Protocol::tls).server(hello(2, 120), 120);
  script.transfer(Party::server, "\x17\x03\x03" + two_bytes(kFullPayload - 5));
}

/// A query for an address, and its answer.
std::pair<std::string, std::string> dns_exchange(Script& script) {
  const std::string id = two_bytes(script.below(1 << 16));
  const std::string question = "\10"s.append(script.host(), 0, 8) + "\7example\0\0\1\0\1"s;
  const std::string answer = "\300\14\0\1\0\1\0\0\1\0\0\4\306\22\0\1"s;
  return {id + "\1\0\0\1\0\0\0\0\0\0"s + question,
          id + "\201\200\0\1\0\1\0\0\0\0"s + question + answer};
}

void dns(Script& script) {
  const auto [query, reply] = dns_exchange(script);
  script.client(query).shows(Protocol::dns).server(reply);
}

void dns_over_tcp(Script& script) {
  const auto [query, reply] = dns_exchange(script);
  script.client(two_bytes(query.size()) + query).shows(Protocol::dns);
  script.server(two_bytes(reply.size()) + reply);
}

void ssh(Script& script) {
  script.server("SSH-2.0-server\r\n").shows(Protocol::ssh).client("SSH-2.0-client\r\n");
  script.transfer(Party::client, "", 36).transfer(Party::server, "", 100);
}

void smtp(Script& script) {
  script.server("220 " + script.host() + " ready\r\n");
  script.client("EHLO " + script.host() + "\r\n").shows(Protocol::smtp).server("250 OK\r\n");
  script.client("MAIL FROM:<a@a.example>\r\n").server("250 OK\r\n");
  script.client("RCPT TO:<b@b.example>\r\n").server("250 OK\r\n");
  script.client("DATA\r\n").server("354 Go on\r\n").transfer(Party::client);
}

void pop3(Script& script) {
  script.server("+OK ready\r\n").client("USER reader\r\n").shows(Protocol::pop3).server("+OK\r\n");
  script.client("RETR 1\r\n").server("+OK\r\n").transfer(Party::server);
}

void imap(Script& script) {
  script.server("* OK ready\r\n").shows(Protocol::imap).client("a1 SELECT INBOX\r\n");
  script.server("a1 OK\r\n").client("a2 FETCH 1 BODY[]\r\n").transfer(Party::server);
}

void ntp(Script& script) { script.client("\x23\0"s, 46).shows(Protocol::ntp).server("\x24\2", 46); }

void dhcp_v4(Script& script) {
  const auto message = [](char operation, char type) {
    std::string text = operation + "\1\6"s;
    text.resize(236);
    text += {'\x63', '\x82', '\x53', '\x63', '\x35', '\1', type, '\xff'};
    return text;
  };
  script.client(message(1, 3)).shows(Protocol::dhcp).server(message(2, 5));
}

void dhcp_v6(Script& script) {
  const std::string id_and_option = '\0' + two_bytes(script.below(1 << 16)) + "\0\1\0\16"s;
  script.client("\5" + id_and_option, 14).shows(Protocol::dhcp).server("\7" + id_and_option, 14);
}

void sip(Script& script) {
  const std::string callee = " sip:callee@" + script.host() + " SIP/2.0\r\n\r\n";
  script.client("INVITE" + callee).shows(Protocol::sip).server("SIP/2.0 180 Ringing\r\n\r\n");
  script.server("SIP/2.0 200 OK\r\n\r\n").client("ACK" + callee).client("BYE" + callee);
}

/// Greets as SMTP does, and logs in as POP3 does.
void ftp(Script& script) {
  script.server("220 ready\r\n").client("USER anonymous\r\n").server("230 Welcome\r\n");
  script.client("RETR file\r\n").server("150 Sending\r\n").client("QUIT\r\n");
}

/// The ciphertext follows a fixed header, so that it cannot pass for another protocol by chance.
void encrypted(Script& script) {
  const std::string header = "\x40\xff\xff\xff\xff\xff\xff\xff\n";
  script.client(header, 200).transfer(Party::server, header, 1200);
}

struct Kind {
  unsigned share;  // of the flows
  Transport transport;
  std::uint16_t port;
  void (*write)(Script&);
  bool keeps_its_port = false;
};

constexpr auto kKinds = std::to_array<Kind>({
    {34, Transport::tcp, 443, tls},
    {12, Transport::tcp, 80, http},
    {25, Transport::udp, 53, dns},
    {1, Transport::tcp, 53, dns_over_tcp},
    {2, Transport::tcp, 22, ssh},
    {2, Transport::tcp, 25, smtp},
    {1, Transport::tcp, 110, pop3},
    {2, Transport::tcp, 143, imap},
    {3, Transport::udp, 123, ntp, true},
    {1, Transport::udp, 67, dhcp_v4},
    {1, Transport::udp, 547, dhcp_v6, true},
    {2, Transport::udp, 5060, sip},
    {1, Transport::tcp, 21, ftp},
    {9, Transport::udp, 443, encrypted},
    {4, Transport::tcp, 443, encrypted},
});

const Kind& draw_kind(Random& random) {
  unsigned all_shares = 0;
  for (const Kind& kind : kKinds) all_shares += kind.share;
  const Kind* kind = kKinds.data();
  for (auto left = random() % all_shares; left >= kind->share; ++kind) left -= kind->share;
  return *kind;
}

struct Flow {
  Connection connection;
  Script script;
  std::size_t sent = 0;
};

Flow draw_flow(std::uint32_t number, Random& random) {
  const Kind& kind = draw_kind(random);
  const bool moves = random() % kFlowsPerUnusualPort == 0 && !kind.keeps_its_port;
  const auto port = moves ? static_cast<std::uint16_t>(1024 + random() % 40000) : kind.port;
  Flow flow{Connection::numbered(number, kind.transport, port, random), {kind.transport, random}};
  kind.write(flow.script);
  flow.script.close();
  return flow;
}

}  // namespace

LabelledTraffic generate_mix(std::uint32_t flows, std::uint64_t seed) {
  constexpr std::size_t kMostHeaderBytes = 74;
  Random random(seed);
  std::string noise(kNoiseBytes + kFullPayload, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());

  std::vector<Flow> all;
  std::vector<std::size_t> lengths;
  std::size_t bytes = 0;
  for (std::uint32_t number = 0; number < flows; ++number) {
    const std::vector<Step>& steps = all.emplace_back(draw_flow(number, random)).script.steps;
    lengths.push_back(steps.size());
    for (const Step& step : steps) bytes += kMostHeaderBytes + step.text.size() + step.noise;
  }

  Frames frames;
  frames.bytes.reserve(bytes);
  std::vector<Label> labels;
  std::string payload;
  for (const std::uint32_t number : interleave(lengths, flows / kFlowsPerOpenFlow, random)) {
    auto& [connection, script, sent] = all[number];
    const Step& step = script.steps[sent];
    payload.assign(step.text).append(noise, random() % kNoiseBytes, step.noise);
    connection.send(frames, step.from, bytes_of(payload), step.flags);
    labels.push_back({.row = static_cast<RowIndex>(labels.size()),
                      .protocol = sent >= script.shown_at ? script.protocol : Protocol::other,
                      .begins_flow = sent == 0});
    ++sent;
  }
  return {Traffic(std::move(frames)), std::move(labels)};
}

}  // namespace headrace::detail
