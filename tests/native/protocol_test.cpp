#include "protocol/protocol.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "trial_support.hpp"

namespace headrace::detail {
namespace {

using namespace std::string_literals;

Segment segment_of(Transport transport, Bytes payload, bool from_client = true) {
  const Endpoint client{ipv4_address(1), 50000};
  const Endpoint server{ipv4_address(2), 80};
  return {.source = from_client ? client : server,
          .destination = from_client ? server : client,
          .transport = transport,
          .length = static_cast<std::uint32_t>(payload.size()),
          .payload = payload};
}

/// The sides take turns, on HTTP's port.
Protocol protocol_of(const std::vector<std::string>& payloads,
                     Transport transport = Transport::tcp) {
  Identification flow;
  Protocol protocol = Protocol::other;
  bool from_client = false;
  std::array<std::uint32_t, 2> sent{};
  for (const std::string& payload : payloads) {
    from_client = !from_client;
    Segment segment = segment_of(transport, bytes_of(payload), from_client);
    segment.sequence = sent[segment.direction()];
    sent[segment.direction()] += segment.length;
    protocol = flow.inspect(segment);
  }
  return protocol;
}

TEST(Identification, TellsLookalikesApart) {
  EXPECT_EQ(protocol_of({"OPTIONS * HTTP/1.1\r\n"}), Protocol::http);
  EXPECT_EQ(protocol_of({"GET /cut/by/the/snap/len"}), Protocol::http);
  EXPECT_EQ(protocol_of({"OPTIONS sip:a@b SIP/2.0\r\n"}), Protocol::sip);
  EXPECT_EQ(protocol_of({"OPTIONS rtsp://a RTSP/1.0\r\n"}), Protocol::other);
  EXPECT_EQ(protocol_of({"M-SEARCH * HTTP/1.1\r\n"}, Transport::udp), Protocol::other);
  EXPECT_EQ(protocol_of({"220 a ESMTP\r\n"}), Protocol::smtp);
  EXPECT_EQ(protocol_of({"220 a\r\n", "ehlo b\r\n"}), Protocol::smtp);
  EXPECT_EQ(protocol_of({"220 a\r\n", "USER login\r\n", "530 Login incorrect\r\n"}),
            Protocol::other);
  EXPECT_EQ(protocol_of({"+OK\r\n", "USER b\r\n"}), Protocol::pop3);
  EXPECT_EQ(protocol_of({"SET a b\r\n", "+OK\r\n"}), Protocol::other);
  EXPECT_EQ(protocol_of({"a7 select INBOX\r\n"}), Protocol::imap);
  EXPECT_EQ(protocol_of({"\x23"s + std::string(47, '\0')}, Transport::udp), Protocol::other);

  const std::string query = "ab\1\0\0\1\0\0\0\0\0\0\40"s + std::string(32, 'A') + "\0\0"s;
  EXPECT_EQ(protocol_of({query + "\1\0\1"s}, Transport::udp), Protocol::dns);
  EXPECT_EQ(protocol_of({query + "\40\0\1"s}, Transport::udp), Protocol::other);
}

TEST(Identification, StopsAtTheFirstMatchOrAtItsBound) {
  EXPECT_EQ(protocol_of({"EHLO a\r\n", "SSH-2.0-a\r\n"}), Protocol::smtp);
  std::vector<std::string> payloads(Identification::kMostPayloads - 1, "unknown words");
  payloads.insert(payloads.end(), {"", "SSH-2.0-a\r\n"});
  EXPECT_EQ(protocol_of(payloads), Protocol::ssh);
  payloads.insert(payloads.begin(), "unknown words");
  EXPECT_EQ(protocol_of(payloads), Protocol::other);
}

TEST(Identification, KeepAlivesDoNotUseUpTheTries) {
  const std::string stun = "\0\1\0\0\x21\x12\xa4\x42twelve bytes"s;
  const std::string query = "ab\1\0\0\1\0\0\0\0\0\0\1a\0\0\1\0\1"s;
  for (const std::string& filler : {"\r\n\r\n"s, "\0"s, "jaK\0"s, std::string(20, ' '), stun}) {
    const auto after_fillers = [&](const std::string& payload, Transport transport) {
      std::vector<std::string> payloads(300, filler);
      payloads.push_back(payload);
      return protocol_of(payloads, transport);
    };
    for (const Transport transport : {Transport::udp, Transport::tcp}) {
      EXPECT_EQ(after_fillers("REGISTER sip:a SIP/2.0\r\n", transport), Protocol::sip);
      EXPECT_EQ(after_fillers(query, transport), Protocol::dns);
    }
    EXPECT_EQ(after_fillers("GET / HTTP/1.1\r\n", Transport::tcp), Protocol::http);
    EXPECT_EQ(after_fillers("* OK\r\n", Transport::tcp), Protocol::imap);
  }
}

TEST(Identification, ReadsPastEmptyLines) {
  EXPECT_EQ(protocol_of({"\r\n\r\nREGISTER sip:a SIP/2.0\r\n"}), Protocol::sip);
  EXPECT_EQ(protocol_of({"\r\nGET / HTTP/1.1\r\n"}), Protocol::http);
}

TEST(Identification, WaitsAWhileForAFirstSegmentThatOthersOvertook) {
  const auto after_strays = [](int strays, std::uint32_t stride) {
    Identification flow;
    const auto send = [&flow](std::uint32_t sequence, std::string_view text, std::uint8_t flags) {
      Segment segment = segment_of(Transport::tcp, bytes_of(text));
      segment.sequence = sequence;
      segment.flags = flags;
      return flow.inspect(segment);
    };
    send(99, "", kTcpSyn);
    for (int stray = 0; stray < strays; ++stray) {
      send(117 + stride * static_cast<std::uint32_t>(stray), "of a body.", kTcpAck);
    }
    return send(100, "POST / HTTP/1.1\r\n", kTcpAck);
  };
  constexpr int kMostStrays = Identification::kMostPayloads * Identification::kStraysPerPayload;
  EXPECT_EQ(after_strays(kMostStrays - 1, 10), Protocol::http);
  EXPECT_EQ(after_strays(kMostStrays - 1, 0), Protocol::http);
  EXPECT_EQ(after_strays(kMostStrays, 10), Protocol::other);
}

// Each payload is an allocation of its own, so that a sanitizer sees any read past its end.
TEST(Identification, TakesMutatedAndTruncatedPayloads) {
  const LabelledTraffic mix = generate_mix(500, 1);
  std::mt19937_64 random(1);
  std::set<Protocol> found;
  for (const Packet& packet : mix.traffic.packets()) {
    Segment segment = decode(packet).value();
    const Bytes whole = segment.payload;
    for (std::size_t size = 1; size <= whole.size() && whole.size() < 600; ++size) {
      std::vector<std::uint8_t> payload(whole.data(), whole.data() + size);
      if (random() % 2 == 0) payload[random() % size] = static_cast<std::uint8_t>(random());
      segment.payload = payload;
      found.insert(Identification().inspect(segment));
    }
  }
  EXPECT_EQ(found.size(), kProtocolNames.size() - 1);  // POP3 takes two packets
}

TEST(Mix, HasEveryProtocolAndAgreesWithTheReference) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    const LabelledTraffic mix = generate_mix(800, seed);
    EXPECT_TRUE(mix.labels == reference_labels(mix.traffic.packets()));
    const Tally tally = tally_of(mix.labels, 0, mix.labels.size());
    EXPECT_EQ(tally.flows, 800U);
    EXPECT_GT(std::ranges::min(tally.packets), 0U);
  }
  EXPECT_TRUE(generate_mix(50, 1).labels == generate_mix(50, 1).labels);
  EXPECT_FALSE(generate_mix(50, 1).labels == generate_mix(50, 2).labels);
}

TEST(ProtocolTrial, BeginsEveryFlowInEachLapOnAnyGraph) {
  const LabelledTraffic mix = generate_mix(100, 1);
  for (const std::int64_t workers : {1, 3}) {
    for (const std::int64_t batch : {1, 50}) {
      for (const bool chain : {true, false}) {
        const Settings settings(Keys{{"workers", workers},
                                     {"batch", batch},
                                     {"chain", chain},
                                     {"tuples", std::int64_t{3} * std::ssize(mix.labels)}});
        const Report report = run_protocol_on(mix, settings);
        ASSERT_EQ(failure_of(report), "");
        EXPECT_EQ(column<std::int64_t>(report, "flows"), 300);
        const std::int64_t unchained = workers == 1 ? 1 : 2;
        EXPECT_EQ(std::ssize(report.threads), 1 + workers + (chain ? 0 : unchained));
      }
    }
  }
}

TEST(ProtocolTrial, FailsOnAnyWrongLabel) {
  const auto failure_after = [](auto change) {
    LabelledTraffic mix = generate_mix(50, 1);
    change(mix.labels.front(), *std::ranges::find(mix.labels, Protocol::tls, &Label::protocol));
    return failure_of(run_protocol_on(mix, Settings(Keys{{"tuples", std::int64_t{5000}}})));
  };
  const auto says = [](const std::string& failure, const char* words) {
    return failure.find(words) != std::string::npos;
  };
  EXPECT_PRED2(says, failure_after([](Label&, Label& tls) { tls.protocol = Protocol::sip; }),
               "packets were labelled tls, not");
  EXPECT_PRED2(says, failure_after([](Label& first, Label&) { first.begins_flow = false; }),
               "flows began, not");
  EXPECT_PRED2(says, failure_after([](Label& first, Label& tls) { std::swap(first.row, tls.row); }),
               "wrong packet");
}

}  // namespace
}  // namespace headrace::detail
