#include "headrace/memory/slab.hpp"

#include <array>
#include <deque>
#include <thread>
#include <vector>

#include "allocator_support.hpp"
#include "headrace/channel/channel.hpp"

namespace headrace::detail {
namespace {

TEST(SizeClasses, EachSizeGetsTheSmallestClassThatHoldsIt) {
  for (std::size_t bytes = 1; bytes <= SizeClasses::kLargest; ++bytes) {
    const std::size_t index = SizeClasses::index_of(bytes);
    ASSERT_GE(SizeClasses::size_of(index), bytes);
    ASSERT_TRUE(index == 0 || SizeClasses::size_of(index - 1) < bytes) << bytes;
  }
}

TEST(Slab, BlocksOfAnySizeAreAlignedAndDoNotOverlap) {
  CountingUpstream upstream;
  {
    SlabResource slab(upstream);
    churn(slab);
  }
  EXPECT_EQ(upstream.held, 0U);
}

TEST(Slab, ReusesWhatOtherThreadsFree) {
  CountingUpstream upstream;
  SlabResource slab(upstream);
  const auto bell = [] { return make_doorbell("adaptive", {.oversubscribed = true}); };
  const std::array bells = {bell(), bell(), bell(), bell()};
  std::array channels = {Channel<Object>(500, *bells[0], *bells[1]),
                         Channel<Object>(500, *bells[2], *bells[3])};
  const auto free_received = [&](Channel<Object>& channel) {
    for (Object block{}; channel.receive(block);) block.free();
  };
  const std::jthread first(free_received, std::ref(channels[0]));
  const std::jthread second(free_received, std::ref(channels[1]));
  for (int block = 0; block < 300'000; ++block) {
    channels[block % 2].send(Object::from(slab, 200, block));
  }
  for (Channel<Object>& channel : channels) channel.close();
  EXPECT_LT(upstream.most_held, 1U << 20);  // 60 MB went through
}

TEST(Slab, HandsEmptySlabsBackEvenWhenAReturnQueueOverflows) {
  CountingUpstream upstream;
  SlabResource slab(upstream);
  std::vector<Object> blocks(200'000);
  for (Object& block : blocks) block = Object::from(slab, 64, 7);
  std::thread([&] { free_all(blocks); }).join();
  for (std::size_t i = 0; i < ReturnQueue::kCapacity; ++i) Object::from(slab, 64, 1).free();
  EXPECT_LT(upstream.held, upstream.most_held / 8);
}

TEST(Slab, ABacklogOfLargeBlocksThatComesAndGoesStopsTakingSlabs) {
  CountingUpstream upstream;
  SlabResource slab(upstream);
  const auto swell_and_drain = [&] {
    std::vector<Object> blocks(200);
    for (Object& block : blocks) block = Object::from(slab, 33'000, 7);
    free_all(blocks);
  };
  swell_and_drain();
  EXPECT_LT(upstream.held, upstream.most_held / 2);
  swell_and_drain();
  const std::size_t requests = upstream.requests;
  for (int round = 0; round < 10; ++round) swell_and_drain();
  EXPECT_LE(upstream.requests, requests + 2);  // Each swell needs 17.
}

TEST(Slab, ExhaustionIsBadAllocAndLeavesItUsable) {
  CountingUpstream upstream;
  upstream.limit = 1 << 20;
  SlabResource slab(upstream);
  std::vector<Object> blocks;
  EXPECT_THROW(for (;;) blocks.push_back(Object::from(slab, 1000, 3)), std::bad_alloc);
  EXPECT_THROW(static_cast<void>(slab.allocate(SIZE_MAX / 2, 64)), std::bad_alloc);
  free_all(blocks);
  Object::from(slab, 1000, 4).free();
}

TEST(Slab, HugeSizesDoNotWrap) {
  CountingUpstream upstream;
  SlabResource slab(upstream);
  for (const std::size_t below : {0, 1, 63}) {
    const volatile std::size_t bytes = SIZE_MAX - below;
    EXPECT_THROW(static_cast<void>(slab.allocate(bytes, 64)), std::bad_alloc);
  }
}

// Case C3.
TEST(Slab, MemoryIsFlatWhenAConsumerOnlyFrees) {
  constexpr std::size_t kProducers = 4;
  const auto most_held_for = [](std::size_t blocks) {
    CountingUpstream upstream;
    const auto items = make_doorbell("adaptive", {.oversubscribed = true});
    std::deque<SlabResource> slabs;
    std::vector<std::unique_ptr<Doorbell>> bells;
    std::deque<Channel<Object>> channels;
    std::vector<std::jthread> producers;
    for (std::size_t producer = 0; producer < kProducers; ++producer) {
      bells.push_back(make_doorbell("adaptive", {.oversubscribed = true}));
      producers.emplace_back(
          [blocks, &slab = slabs.emplace_back(upstream),
           &channel = channels.emplace_back(1000 / kProducers, *items, *bells.back())] {
            for (std::size_t block = 0; block < blocks / kProducers; ++block) {
              channel.send(Object::from(slab, 200));
            }
          });
    }
    for (std::size_t block = 0; block < blocks; ++block) {
      Object object;
      channels[block % kProducers].receive(object);
      object.free();
    }
    return upstream.most_held.load();
  };
  const std::size_t blocks = support::kSanitized ? 40'000 : 1'000'000;
  EXPECT_LE(most_held_for(10 * blocks), 2 * most_held_for(blocks));
}

// Case C4.
TEST(Slab, BlocksOutliveTheirThread) {
  CountingUpstream upstream;
  SlabResource slab(upstream);
  for (int round = 0; round < (support::kSanitized ? 50 : 1000); ++round) {
    std::vector<Object> blocks;
    on_a_thread(
        [&] { blocks = {Object::from(slab, 48, round), Object::from(slab, 8 * kMiB, round)}; });
    free_all(blocks);
  }
  EXPECT_LT(upstream.most_held, 9 * kMiB);
}

TEST(Slab, AddressSanitizerSeesAUseAfterFree) {
  SlabResource slab;
  const Object kept = Object::from(slab, 64);
  const Object freed = Object::from(slab, 64);
  on_a_thread([&] { freed.free(); });
  EXPECT_FALSE(is_poisoned(kept.start));
  EXPECT_EQ(is_poisoned(freed.start), kAddressSanitizer);
}

}  // namespace
}  // namespace headrace::detail
