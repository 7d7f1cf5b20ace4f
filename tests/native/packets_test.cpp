#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "packets/decode.hpp"
#include "packets/flow_table.hpp"
#include "packets/traffic.hpp"

namespace headrace::detail {
namespace {

using Frame = std::vector<std::uint8_t>;

Frame from_hex(std::string hex) {
  std::erase(hex, ' ');
  Frame frame;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    frame.push_back(static_cast<std::uint8_t>(std::stoi(hex.substr(at, 2), nullptr, 16)));
  }
  return frame;
}

std::optional<Segment> decode(const Frame& frame, LinkType link = LinkType::raw_ip) {
  return decode(Packet{frame.data(), static_cast<std::uint32_t>(frame.size()), 0, link});
}

// From port 1000 to 2000, with the payload "hi".
const std::string kUdp = "03e8 07d0 000a 0000 6869";
const std::string kTcp = "03e8 07d0 01020304 00000000 6018 ffff 00000000 01010101 6869";
const std::string kHosts = "0a000001 0a000002";
const std::string kHostsV6 = "20010db8000000000000000000000001 20010db8000000000000000000000002";
const std::string kMacs = "020000000001 020000000002";
const std::string kIpv4 = "4500 001e 0000 0000 4011 0000" + kHosts + kUdp;
const std::string kIpv6 = "60000000 001a 0640" + kHostsV6 + kTcp;

struct Sample {
  std::string name;
  LinkType link;
  std::string hex;
};

std::vector<Sample> samples() {
  using enum LinkType;
  return {
      {"padded", ethernet, kMacs + "0800" + kIpv4 + "0000 0000"},
      {"two VLANs", ethernet, kMacs + "88a8 0001 8100 0002 86dd" + kIpv6},
      {"cooked", linux_cooked, "0000 0001 0006 0200000000010000 0800" + kIpv4},
      {"cooked v2", linux_cooked_v2, "86dd 0000 00000001 0001 00 06 0200000000010000" + kIpv6},
      {"little-endian loopback", loopback, "1e000000" + kIpv6},
      {"big-endian loopback", loopback, "00000002" + kIpv4},
      {"options", raw_ip, "4600 0022 0000 0000 4011 0000" + kHosts + "01010101" + kUdp},
      {"no total length", raw_ip, "4500 0000 0000 0000 4006 0000" + kHosts + kTcp},
      {"first fragment", raw_ip, "4500 002e 0001 2000 4006 0000" + kHosts + kTcp},
      {"extensions", raw_ip,
       "60000000 002e 0040" + kHostsV6 + "2c01 010c 000000000000000000000000" +
           "3300 0001 00000001" + "1101 0000 00000001 00000001" + kUdp},
      {"PPPoE", ethernet, kMacs + "8100 0007 8864 1100 0001 0020 0021" + kIpv4},
      {"PPPoE with IPv6", ethernet, kMacs + "8864 1100 0001 0044 0057" + kIpv6},
      {"two MPLS labels", ethernet, kMacs + "8847 000100ff 000201ff" + kIpv6},
      {"GRE", raw_ip, "4500 005a 0000 0000 402f 0000" + kHosts + "0000 86dd" + kIpv6},
      {"Ethernet in GRE with a key", raw_ip,
       "4500 0048 0000 0000 402f 0000 0b000001 0b000002 2000 6558 00000009" + kMacs + "0800" +
           kIpv4},
      {"6in4", raw_ip, "4500 0056 0000 0000 4029 0000" + kHosts + kIpv6},
  };
}

TEST(Decode, FindsThePayloadBeneathEveryKindOfHeader) {
  for (const Sample& sample : samples()) {
    SCOPED_TRACE(sample.name);
    const Frame frame = from_hex(sample.hex);
    const auto segment = decode(frame, sample.link);
    ASSERT_TRUE(segment);
    const Address source = sample.hex.find(kHostsV6) != std::string::npos
                               ? Address{0x20010db800000000, 1}
                               : ipv4_address(0x0a000001);
    EXPECT_EQ(segment->source, (Endpoint{source, 1000}));
    EXPECT_EQ(segment->destination, (Endpoint{{source[0], source[1] + 1}, 2000}));
    EXPECT_EQ(text_of(segment->payload), "hi");
    EXPECT_EQ(segment->length, 2U);
    EXPECT_EQ(segment->sequence, sample.hex.ends_with(kTcp) ? 0x01020304U : 0U);
  }
}

TEST(Decode, PutsSomePacketsInNoFlow) {
  const std::map<std::string, std::string> packets = {
      {"ICMP error", "4500 003a 0000 0000 4001 0000" + kHosts + "0303 0000 00000000" + kIpv4},
      {"later fragment", "4500 001e 0001 0001 4011 0000" + kHosts + kUdp},
      {"later IPv6 fragment", "60000000 0012 2c40" + kHostsV6 + "1100 0008 00000001" + kUdp},
      {"short header", "4400 001e 0000 0000 4011 0000" + kHosts + kUdp},
      {"TCP header past the end", "4500 002a 0000 0000 4006 0000" + kHosts + kTcp},
  };
  for (const auto& [name, hex] : packets) EXPECT_FALSE(decode(from_hex(hex))) << name;
}

TEST(Decode, KnowsTheLengthOfAPayloadThatWasCutOff) {
  Frame frame = from_hex(kIpv6);
  for (const std::string_view left : {"h", "", ""}) {
    frame.pop_back();
    const auto segment = decode(frame);
    ASSERT_TRUE(segment);
    EXPECT_EQ(text_of(segment->payload), left);
    EXPECT_EQ(segment->length, 2U);
  }
}

// Each frame is an allocation of its own, so that a sanitizer sees any read past its end.
TEST(Decode, StaysWithinMutatedAndTruncatedFrames) {
  std::mt19937_64 random(1);
  std::size_t decoded = 0;
  for (const Sample& sample : samples()) {
    const Frame whole = from_hex(sample.hex);
    for (std::size_t round = 0; round < 200 * whole.size(); ++round) {
      Frame frame(whole.data(), whole.data() + 1 + round % whole.size());
      for (auto changes = random() % 4; changes != 0; --changes) {
        frame[random() % frame.size()] = static_cast<std::uint8_t>(random() >> (random() % 64));
      }
      const auto segment = decode(frame, sample.link);
      if (!segment) continue;
      ++decoded;
      ASSERT_GE(segment->payload.data(), frame.data());
      ASSERT_LE(segment->payload.data() + segment->payload.size(), frame.data() + frame.size());
      ASSERT_LE(segment->payload.size(), segment->length);
    }
  }
  EXPECT_GT(decoded, 1000U);
  EXPECT_FALSE(decode(Frame{}));
}

std::uint64_t ones_complement_sum(Bytes bytes) {
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) sum += bytes[at] * (at % 2 == 0 ? 256U : 1U);
  return sum % 0xffff;
}

TEST(Connection, WritesOneFlowWithRightNumbersAndChecksums) {
  Connection connection(Transport::tcp, {ipv4_address(2), 1000}, {ipv4_address(1), 80}, 0xffffffff);
  Frames frames;
  connection.send(frames, Party::client, {}, kTcpSyn);
  connection.send(frames, Party::server, {}, kTcpSyn | kTcpAck);
  connection.send(frames, Party::client, bytes_of("odd"));
  connection.send(frames, Party::client, bytes_of("more"));
  const Traffic traffic(std::move(frames));

  std::vector<Segment> segments;
  for (const Packet& packet : traffic.packets()) {
    const Segment& segment = segments.emplace_back(decode(packet).value());
    EXPECT_EQ(segment.flow(), segments.front().flow());
    EXPECT_EQ(ones_complement_sum(packet.bytes().subspan(14, 20)), 0U);
    EXPECT_EQ(ones_complement_sum(packet.bytes().subspan(26)), 0xffff - (6 + 20 + segment.length));
  }
  ASSERT_EQ(segments.size(), 4U);
  EXPECT_NE(segments[0].direction(), segments[1].direction());
  EXPECT_EQ(segments[2].sequence, 0U);
  EXPECT_EQ(segments[3].sequence, 3U);
  EXPECT_EQ(text_of(segments[3].payload), "more");
}

TEST(Traffic, RefusesFramesThatPassTheEndOfTheBytes) {
  const Frame bytes(10);
  const std::vector<FrameRecord> frames(2, {6, LinkType::ethernet});
  Columns columns;
  columns.set("bytes", std::as_bytes(std::span(bytes)));
  columns.set("frames", std::as_bytes(std::span(frames)));
  EXPECT_THROW(Traffic{columns}, std::invalid_argument);
}

FlowKey flow_numbered(std::uint32_t number) {
  return {Transport::udp, {ipv4_address(number), 1}, {ipv4_address(0), 2}};
}

TEST(FlowTable, KeepsEachFlowUntilTheHorizonOrTheLapsEndInBoundedMemory) {
  constexpr RowIndex kHorizon = 700;
  FlowTable<int> table(kHorizon);
  for (int lap = 0; lap < 2; ++lap) {
    std::mt19937_64 random(1);
    std::map<std::uint32_t, std::pair<RowIndex, int>> last_row_and_packets;
    for (RowIndex row = 0; row < 60'000; row += 1 + random() % 2) {
      const auto flow = static_cast<std::uint32_t>(random() % 2 == 0 ? random() % 200 : row);
      auto& [last_row, packets] = last_row_and_packets[flow];
      if (row - std::exchange(last_row, row) > kHorizon) packets = 0;
      const auto found = table.find(flow_numbered(flow), row);
      ASSERT_EQ(found.is_new, packets == 0);
      ASSERT_EQ(found.state++, packets++);
    }
  }
  EXPECT_LE(table.slots(), 6 * kHorizon);
}

TEST(FlowTable, BeginsAFlowOfOnePacketInEveryLap) {
  FlowTable<int> table;
  for (int lap = 0; lap < 3; ++lap) EXPECT_TRUE(table.find(flow_numbered(1), 0).is_new);
}

}  // namespace
}  // namespace headrace::detail
