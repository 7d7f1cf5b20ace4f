#include "headrace/memory/slab.hpp"

#include <algorithm>
#include <cstring>
#include <thread>
#include <vector>

#include "headrace/channel/channel.hpp"
#include "support.hpp"

namespace headrace::detail {
namespace {

class CountingResource final : public std::pmr::memory_resource {
 public:
  std::atomic<std::size_t> held{0};
  std::size_t most_held = 0;
  std::size_t limit = SIZE_MAX;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes > limit - held) throw std::bad_alloc();
    most_held = std::max(most_held, held += bytes);
    return malloc_resource().allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    held -= bytes;
    malloc_resource().deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

struct Painted {
  unsigned char* start;
  std::size_t bytes;
  std::size_t alignment;
  unsigned char paint;

  static Painted take(SlabResource& slab, std::size_t bytes, std::size_t alignment, int paint) {
    auto* start = static_cast<unsigned char*>(slab.allocate(bytes, alignment));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(start) % alignment, 0U);
    std::memset(start, paint, bytes);
    return {start, bytes, alignment, static_cast<unsigned char>(paint)};
  }

  void give_back(SlabResource& slab) const {
    EXPECT_EQ(static_cast<std::size_t>(std::count(start, start + bytes, paint)), bytes);
    slab.deallocate(start, bytes, alignment);
  }
};

TEST(SizeClasses, EachSizeGetsTheSmallestClassThatHoldsIt) {
  for (std::size_t bytes = 1; bytes <= SizeClasses::kLargest; ++bytes) {
    const std::size_t index = SizeClasses::index_of(bytes);
    ASSERT_GE(SizeClasses::size_of(index), bytes);
    ASSERT_TRUE(index == 0 || SizeClasses::size_of(index - 1) < bytes) << bytes;
  }
}

TEST(Slab, BlocksOfAnySizeAreAlignedAndDoNotOverlap) {
  CountingResource upstream;
  {
    SlabResource slab(upstream);
    support::Dice dice(1);
    std::vector<Painted> live;
    for (int step = 0; step < 20'000; ++step) {
      const std::int64_t largest = dice.one_in(500) ? 3 << 20 : dice.of({1, 64, 300, 5000});
      live.push_back(Painted::take(slab, static_cast<std::size_t>(dice.between(0, largest)),
                                   std::size_t{1} << dice.between(0, 12), step));
      if (dice.one_in(3)) continue;
      std::swap(live.back(), live[static_cast<std::size_t>(dice.between(0, std::ssize(live) - 1))]);
      live.back().give_back(slab);
      live.pop_back();
    }
    for (const Painted& block : live) block.give_back(slab);
  }
  EXPECT_EQ(upstream.held, 0U);
}

TEST(Slab, ReusesWhatOtherThreadsFree) {
  CountingResource upstream;
  SlabResource slab(upstream);
  const auto bell = [] { return make_doorbell("adaptive", {.oversubscribed = true}); };
  const std::array bells = {bell(), bell(), bell(), bell()};
  std::array channels = {Channel<Painted>(500, *bells[0], *bells[1]),
                         Channel<Painted>(500, *bells[2], *bells[3])};
  const auto free_all = [&](Channel<Painted>& channel) {
    for (Painted block{}; channel.receive(block);) block.give_back(slab);
  };
  const std::jthread first(free_all, std::ref(channels[0]));
  const std::jthread second(free_all, std::ref(channels[1]));
  for (int block = 0; block < 300'000; ++block) {
    channels[block % 2].send(Painted::take(slab, 200, 8, block));
  }
  for (Channel<Painted>& channel : channels) channel.close();
  EXPECT_LT(upstream.most_held, 1U << 20);  // 60 MB went through
}

TEST(Slab, HandsEmptySlabsBackEvenWhenAReturnQueueOverflows) {
  CountingResource upstream;
  SlabResource slab(upstream);
  std::vector<Painted> blocks(200'000);
  for (Painted& block : blocks) block = Painted::take(slab, 64, 8, 7);
  std::thread([&] {
    for (const Painted& block : blocks) block.give_back(slab);
  }).join();
  for (std::size_t i = 0; i < ReturnQueue::kCapacity; ++i)
    Painted::take(slab, 64, 8, 1).give_back(slab);
  EXPECT_LT(upstream.held, upstream.most_held / 8);
}

TEST(Slab, ExhaustionIsBadAllocAndLeavesItUsable) {
  CountingResource upstream;
  upstream.limit = 1 << 20;
  SlabResource slab(upstream);
  std::vector<Painted> blocks;
  EXPECT_THROW(for (;;) blocks.push_back(Painted::take(slab, 1000, 8, 3)), std::bad_alloc);
  EXPECT_THROW(static_cast<void>(slab.allocate(SIZE_MAX / 2, 64)), std::bad_alloc);
  for (const Painted& block : blocks) block.give_back(slab);
  Painted::take(slab, 1000, 8, 4).give_back(slab);
}

}  // namespace
}  // namespace headrace::detail
