#include "signatures/signatures.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "packets/traffic.hpp"
#include "signatures/findings.hpp"
#include "signatures/inspector.hpp"
#include "signatures/naive_search.hpp"
#include "signatures/signature_list.hpp"
#include "signatures/web_traffic.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

using Matches = std::vector<Match>;
using Detections = std::vector<Detection>;

std::string random_text(std::size_t size, unsigned letters, std::mt19937_64& random) {
  std::string text(size, '\0');
  for (char& byte : text) byte = static_cast<char>(255 * (random() % letters));
  return text;
}

Matches every_occurrence(const Signatures& signatures, const std::string& text) {
  Matches all;
  for (std::uint32_t id = 0; id < signatures.size(); ++id) {
    const std::string& bytes = signatures[id];
    for (auto at = text.find(bytes); at != std::string::npos; at = text.find(bytes, at + 1)) {
      all.push_back({id, static_cast<std::uint32_t>(at + bytes.size())});
    }
  }
  return all;
}

Detections inspected(Inspector& inspector, std::span<const Packet> packets) {
  Detections all;
  for (const Packet& packet : packets) {
    for (const Match match : inspector.inspect(packet)) all.push_back({packet.row, match});
  }
  std::ranges::sort(all);
  return all;
}

Detections searched(const Signatures& signatures, std::span<const Packet> packets) {
  Detections all;
  search_naively(packets, signatures,
                 [&](const Detection& detection) { all.push_back(detection); });
  std::ranges::sort(all);
  return all;
}

/// A request's body in segments that may come in any order. Its sequence numbers wrap.
class Upload {
 public:
  explicit Upload(bool begins_with_head = true) {
    if (begins_with_head) send_head();
  }

  Upload& send_head() {
    send_at(kBody - static_cast<std::uint32_t>(kHead.size()), kHead);
    return *this;
  }

  Upload& send(std::size_t offset, std::string_view bytes) {
    send_at(kBody + static_cast<std::uint32_t>(offset), bytes);
    return *this;
  }

  [[nodiscard]] Traffic traffic() const { return Traffic(frames_); }

 private:
  static constexpr std::string_view kHead = "POST / HTTP/1.1\r\nHost: a\r\n\r\n";
  static constexpr std::uint32_t kBody = 0xffff'fffc;

  void send_at(std::uint32_t sequence, std::string_view bytes) {
    Connection(Transport::tcp, {ipv4_address(1), 50'000}, {ipv4_address(2), 80}, sequence)
        .send(frames_, Party::client, bytes_of(bytes));
  }

  Frames frames_;
};

class EachMatcher : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "hyperscan" && !hyperscan_obstacle().empty()) {
      GTEST_SKIP() << hyperscan_obstacle();
    }
  }

  static std::unique_ptr<Matcher> matcher_of(const Signatures& signatures) {
    return GetParam() == "hyperscan" ? make_hyperscan(signatures) : make_aho_corasick(signatures);
  }

  /// Where "virus" ends, by the inspector and by the reference alike.
  static Detections viruses_in(const Upload& upload) {
    const Signatures signatures{"virus"};
    const Traffic traffic = upload.traffic();
    const auto matcher = matcher_of(signatures);
    Inspector inspector(*matcher, signatures);
    Detections found = inspected(inspector, traffic.packets());
    EXPECT_EQ(found, searched(signatures, traffic.packets()));
    return found;
  }
};

INSTANTIATE_TEST_SUITE_P(Signatures, EachMatcher, testing::Values("aho_corasick", "hyperscan"),
                         [](const auto& test) { return test.param; });

TEST_P(EachMatcher, FindsOverlappingNestedAndEqualSignatures) {
  const auto matcher = matcher_of({"abab", "ba", "abab", "b"});
  Matches found;
  matcher->make_scanner()->scan(0, "ababab", found);
  std::ranges::sort(found);
  EXPECT_EQ(found,
            (Matches{{0, 4}, {0, 6}, {1, 3}, {1, 5}, {2, 4}, {2, 6}, {3, 2}, {3, 4}, {3, 6}}));
}

TEST_P(EachMatcher, KeepsStreamsApartAndForgetsOnRestart) {
  const auto matcher = matcher_of({"virus"});
  const auto scanner = matcher->make_scanner();
  Matches found;
  scanner->scan(0, "vir", found);
  scanner->scan(1, "us vir", found);
  scanner->restart(1);
  scanner->scan(1, "us", found);
  EXPECT_EQ(found, Matches{});
  scanner->scan(0, "us", found);
  EXPECT_EQ(found, (Matches{{0, 2}}));
}

TEST_P(EachMatcher, AgreesWithANaiveSearchHoweverTheTextIsSplit) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    std::mt19937_64 random(seed);
    const unsigned letters = std::array{2U, 3U, 16U, 256U}[seed % 4];
    const std::size_t shortest = 1 + seed / 4 % 20;
    std::string text = random_text(3000, letters, random);
    Signatures signatures(1 + random() % (seed % 10 == 3 ? 600 : 30));
    for (std::string& signature : signatures) {
      signature = text.substr(random() % 2900, shortest + random() % 20);
      if (random() % 3 == 0) signature.back() = random_text(1, letters, random).front();
    }
    const auto matcher = matcher_of(signatures);
    const auto scanner = matcher->make_scanner();
    Matches found;
    for (std::size_t first = 0; first < text.size();) {
      const std::string piece = text.substr(first, random() % (random() % 2 == 0 ? 8 : 400));
      const std::size_t known = found.size();
      scanner->scan(3, piece, found);
      for (Match& match : std::span(found).subspan(known)) match.end += first;
      first += piece.size();
    }
    std::ranges::sort(found);
    ASSERT_EQ(found, every_occurrence(signatures, text)) << "seed " << seed;
  }
}

TEST_P(EachMatcher, FindsTheLongestSignature) {
  std::mt19937_64 random(1);
  const std::string longest = random_text(kLongestSignature, 256, random);
  const auto matcher = matcher_of({longest});
  const auto scanner = matcher->make_scanner();
  Matches found;
  scanner->scan(0, "before" + longest.substr(0, 1000), found);
  scanner->scan(0, longest.substr(1000) + "after", found);
  EXPECT_EQ(found, (Matches{{0, kLongestSignature - 1000}}));
}

TEST_P(EachMatcher, FollowsSequenceNumbers) {
  EXPECT_EQ(viruses_in(Upload().send(0, "a vir").send(5, "us")), (Detections{{2, {0, 2}}}));
  // A segment is missing, comes late or comes again.
  EXPECT_EQ(viruses_in(Upload().send(0, "vir").send(9, "us")), Detections{});
  EXPECT_EQ(viruses_in(Upload().send(2, "vir").send(0, "us")), Detections{});
  EXPECT_EQ(viruses_in(Upload().send(0, "us vir").send(0, "us vir")), Detections{});
  EXPECT_EQ(viruses_in(Upload().send(0, "virus").send(0, "virus")), (Detections{{1, {0, 5}}}));
  EXPECT_EQ(viruses_in(Upload().send(0, "vir").send(1, "irus")), (Detections{{2, {0, 4}}}));
  EXPECT_EQ(viruses_in(Upload().send(0, "vir").send(5, "..").send(3, "us")),
            (Detections{{3, {0, 2}}}));
}

TEST_P(EachMatcher, FindsAMatchWhoseLaterBytesComeFirst) {
  EXPECT_EQ(viruses_in(Upload().send(3, "us").send(0, "vir")), (Detections{{2, {0, 5}}}));
  EXPECT_EQ(viruses_in(Upload().send(4, "s").send(0, "vi").send(2, "ru")),
            (Detections{{3, {0, 3}}}));
  EXPECT_EQ(viruses_in(Upload().send(2, "r").send(0, "vi").send(3, "us")),
            (Detections{{3, {0, 2}}}));
  EXPECT_EQ(viruses_in(Upload().send(1, "virus").send(0, ".")), (Detections{{1, {0, 5}}}));
}

TEST_P(EachMatcher, ReportsABodyThatCameFirstOnceItsFlowProvesToBeHttp) {
  EXPECT_EQ(viruses_in(Upload(false).send(0, "virus")), Detections{});
  const Detections found = viruses_in(Upload(false).send(0, "virus").send_head().send(5, "."));
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found.front().row, 1U);
}

TEST_P(EachMatcher, FindsWhatTheWholeTextHoldsHoweverItsSegmentsAreShuffled) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random(seed);
    const std::string text = random_text(600, 2 + seed % 2, random);
    Signatures signatures(6);
    for (std::string& each : signatures) each = text.substr(random() % 500, 1 + random() % 40);
    std::vector<std::pair<std::size_t, std::string>> segments;
    for (std::size_t first = 0; first < text.size();) {
      const std::size_t size = 1 + random() % (1 + seed);
      segments.emplace_back(first, text.substr(first, size + random() % 3));
      first += size;
    }
    std::ranges::shuffle(segments, random);
    Upload upload;
    for (const auto& [first, bytes] : segments) upload.send(first, bytes);

    const Traffic traffic = upload.traffic();
    const auto matcher = matcher_of(signatures);
    Inspector inspector(*matcher, signatures);
    const Detections detections = inspected(inspector, traffic.packets());
    Matches found;
    for (const auto& [row, match] : detections) {
      const auto first = static_cast<std::uint32_t>(segments[row - 1].first);
      found.push_back({match.signature, first + match.end});
    }
    std::ranges::sort(found);
    ASSERT_EQ(found, every_occurrence(signatures, text)) << "seed " << seed;
    ASSERT_EQ(detections, searched(signatures, traffic.packets())) << "seed " << seed;
  }
}

TEST_P(EachMatcher, AgreesWithTheReferenceOnSegmentsInAnyOrder) {
  std::mt19937_64 random(2);
  const Signatures signatures{"\xff", {"\0\xff\0", 3}, {"\0\0\xff\xff\0", 5}};
  const auto matcher = matcher_of(signatures);
  Inspector inspector(*matcher, signatures);
  for (int round = 0; round < 100; ++round) {
    Upload upload(false);
    for (int segment = 0; segment < 30; ++segment) {
      if (segment == round % 10) upload.send_head();
      const std::size_t offset = random() % 200;
      upload.send(offset, random_text(1 + random() % 25, 2, random));
    }
    const Traffic traffic = upload.traffic();
    ASSERT_EQ(inspected(inspector, traffic.packets()), searched(signatures, traffic.packets()));
  }
}

TEST_P(EachMatcher, FindsExactlyWhatWasPlantedInEveryLap) {
  const Signatures signatures = generate_signatures(300, 5);
  WebTraffic web = generate_web_traffic(signatures, 80, 5);
  const auto straddling = std::ranges::count_if(web.planted, [&](const Detection& plant) {
    return plant.match.end < signatures[plant.match.signature].size();
  });
  EXPECT_GT(straddling, 5);
  EXPECT_GT(std::ssize(web.planted) - straddling, 5);
  const Traffic traffic(std::move(web.frames));
  const auto matcher = matcher_of(signatures);
  Inspector inspector(*matcher, signatures);
  EXPECT_EQ(inspected(inspector, traffic.packets()), web.planted);
  EXPECT_EQ(inspected(inspector, traffic.packets()), web.planted);
}

TEST(Signatures, AFarmOfWorkersSharesOneMatcher) {
  const Report report = run_signatures(
      Settings({{"workers", 3}, {"batch", 5}, {"pin", "none"}, {"tuples", 30'000}}), {});
  EXPECT_EQ(failure_of(report), "");
  EXPECT_GT(column<std::int64_t>(report, "matches"), 100);
}

TEST(Signatures, TheCheckFindsEachKindOfFault) {
  const Traffic traffic = Upload().send(0, "a virus").traffic();
  const auto fault_with = [&](const Matches& second_lap, const Detections& planted = {}) {
    Findings found;
    found.add(Findings::in_packet(0), 2);
    found.add(Findings::in_packet(1, Matches{{0, 7}}));
    found.add(Findings::in_packet(1, second_lap));
    return ExpectedFindings(traffic.packets(), 4, {"virus", "worm"}, planted).fault_in(found);
  };
  EXPECT_EQ(fault_with({{0, 7}}, {{1, {0, 7}}}), "");
  EXPECT_EQ(fault_with({}), "found 1 matches, not 2");
  EXPECT_EQ(fault_with({{0, 7}, {0, 7}}), "found 3 matches, not 2");
  EXPECT_EQ(fault_with({{1, 7}}), "a match has the wrong signature or place");
  EXPECT_EQ(fault_with({{0, 6}}), "a match has the wrong signature or place");
  EXPECT_EQ(fault_with({{0, 7}}, {{0, {1, 4}}}), "missed 1 of the planted matches");
  EXPECT_EQ(ExpectedFindings(traffic.packets(), 1, {"virus"}, {}).fault_in({}),
            "scanned 0 packets, not 1");
}

TEST(Signatures, RefusesADamagedColumn) {
  using Column = std::vector<std::uint8_t>;
  EXPECT_EQ(unpack_signatures(Column{1, 0, 'a', 2, 0, 'b', 'c'}), (Signatures{"a", "bc"}));
  for (const Column& column : {Column{}, Column{0, 0}, Column{2, 0, 'a'}, Column{1, 0, 'a', 1}}) {
    EXPECT_THROW(unpack_signatures(column), std::invalid_argument);
  }
}

}  // namespace
}  // namespace headrace::detail
