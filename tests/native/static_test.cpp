#include "headrace/memory/static.hpp"

#include <set>
#include <thread>
#include <vector>

#include "allocator_support.hpp"

namespace headrace::detail {
namespace {

TEST(Static, ThreadsGetAlignedBlocksThatDoNotOverlapFromOneRequestUpstream) {
  CountingUpstream upstream;
  {
    StaticResource fixed(64 * kMiB, upstream);
    std::vector<std::vector<Object>> taken(4);
    {
      std::vector<std::jthread> threads;
      threads.reserve(taken.size());
      for (std::vector<Object>& own : taken) {
        threads.emplace_back([&, seed = static_cast<int>(threads.size())] {
          support::Dice dice(seed);
          for (int step = 0; step < 3000; ++step) {
            const auto bytes = static_cast<std::size_t>(dice.between(0, dice.of({1, 300, 9000})));
            own.push_back(
                Object::from(fixed, bytes, 4 * step + seed, std::size_t{1} << dice.between(0, 12)));
          }
        });
      }
    }
    for (const std::vector<Object>& own : taken) free_all(own);
    EXPECT_EQ(upstream.requests, 1U);
  }
  EXPECT_EQ(upstream.held, 0U);
}

TEST(Static, NeverUsesABlockTwiceAndThenRunsOut) {
  StaticResource fixed(100'000);
  std::set<void*> seen;
  const auto take_and_free = [&] {
    const Object object = Object::from(fixed, 64);
    EXPECT_TRUE(seen.insert(object.start).second);
    object.free();
    EXPECT_EQ(is_poisoned(object.start), kAddressSanitizer);
  };
  EXPECT_THROW(for (;;) take_and_free(), std::bad_alloc);
  EXPECT_EQ(seen.size(), 100'000U / 64);
}

TEST(Static, ARefusalLeavesTheRestUsable) {
  StaticResource fixed(kMiB);
  for (const std::size_t size : {kMiB + 1, SIZE_MAX / 2, SIZE_MAX}) {
    const volatile std::size_t bytes = size;
    EXPECT_THROW(static_cast<void>(fixed.allocate(bytes, 64)), std::bad_alloc);
  }
  EXPECT_NE(Object::from(fixed, 0).start, Object::from(fixed, 0).start);
  Object::from(fixed, kMiB / 2).free();

  CountingUpstream upstream;
  upstream.limit = kMiB;
  EXPECT_THROW(StaticResource(2 * kMiB, upstream), std::bad_alloc);
}

}  // namespace
}  // namespace headrace::detail
