#include "video/video.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "trial_support.hpp"
#include "video/frame_check.hpp"

namespace headrace::detail {
namespace {

Settings video(Keys keys) {
  keys.insert({{"workload", "video"}, {"batch", 1}, {"capacity", 4096}, {"pin", "none"}});
  return Settings(keys);
}

TEST(Video, EveryInstructionSetGivesTheLumaOfBt601) {
  RgbFrame frame{};
  const std::vector<std::uint8_t> bars{255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0};
  std::ranges::copy(bars, frame.bytes.end() - std::ssize(bars));
  for (const VectorIsa isa : {VectorIsa::baseline, best_vector_isa()}) {
    GreyFrame grey{};
    convert_to_grey(frame, grey, isa);
    const auto last = std::span(grey.pixels).last(5);
    EXPECT_NEAR(last[0], 76, 1);
    EXPECT_NEAR(last[1], 150, 1);
    EXPECT_NEAR(last[2], 29, 1);
    EXPECT_EQ(last[3], 255);
    EXPECT_EQ(last[4], 0);
  }
}

TEST(Video, VectorCodeGivesTheSamePixels) {
  const RgbFrame frame = generate_clip(1, 7).front();
  GreyFrame plain{};
  GreyFrame fast{};
  convert_to_grey(frame, plain, VectorIsa::baseline);
  convert_to_grey(frame, fast, best_vector_isa());
  EXPECT_EQ(plain.pixels, fast.pixels);
}

TEST(Video, ChainingDecidesTheThreads) {
  const auto threads = [](std::int64_t workers, bool chain) {
    return plan_video(video({{"workers", workers}, {"chain", chain}})).threads().size();
  };
  EXPECT_EQ(threads(1, true), 2U);
  EXPECT_EQ(threads(3, true), 5U);
  EXPECT_EQ(threads(1, false), 5U);
  EXPECT_EQ(threads(3, false), 7U);
}

TEST(Video, KeepsTheOrderAtAnyBatchAndCapacity) {
  constexpr std::int64_t kFrames = FrameRing::kFrames + 1500;
  for (const auto& [batch, capacity] : {std::pair{1, 1}, {7, 2}, {1, 20'000}, {1'000'000, 64}}) {
    const Report report = run_video(video({{"workers", 5},
                                           {"chain", batch == 1},
                                           {"batch", batch},
                                           {"capacity", capacity},
                                           {"tuples", kFrames}}),
                                    {});
    EXPECT_EQ(failure_of(report), "") << batch << " " << capacity;
    EXPECT_EQ(column<std::int64_t>(report, "results_out"), kFrames);
  }
}

class VideoCheck : public testing::Test {
 protected:
  VideoCheck() {
    for (std::size_t number = 0; number < clip.size(); ++number) {
      convert_to_grey(clip[number], ring[number], best_vector_isa());
    }
  }

  std::string fault_after(const std::vector<std::uint64_t>& numbers) {
    FrameCheck check(clip, ring);
    for (const std::uint64_t number : numbers) check.see({number, &clip[number]});
    return check.fault(clip.size());
  }

  std::vector<RgbFrame> clip = generate_clip(3, 1);
  FrameRing ring;
};

TEST_F(VideoCheck, FindsFramesThatAreLostRepeatedOrSwapped) {
  EXPECT_EQ(fault_after({0, 1, 2}), "");
  EXPECT_EQ(fault_after({0, 1}), "got 2 frames, not 3");
  EXPECT_EQ(fault_after({0, 1, 1}), "another frame came in the place of frame 2");
  EXPECT_EQ(fault_after({0, 2, 1}), "another frame came in the place of frame 1");
}

TEST_F(VideoCheck, FindsOneWrongPixel) {
  ring[1].pixels.back() ^= 4;
  EXPECT_EQ(fault_after({0, 1, 2}), "frame 1 has a wrong pixel in row 63");
}

TEST_F(VideoCheck, FindsAWrongFrameThatIsNoLongerInTheRing) {
  FrameCheck check(clip, ring);
  const GreyFrame right = std::exchange(ring[0], ring[1]);
  check.see({0, clip.data()});
  ring[0] = right;
  EXPECT_EQ(check.fault(1), "frame 0 has a wrong pixel in row 0");
}

}  // namespace
}  // namespace headrace::detail
