#include <array>
#include <deque>
#include <stdexcept>

#include "allocator_support.hpp"
#include "headrace/channel/channel.hpp"
#include "headrace/memory/object_pool.hpp"
#include "headrace/memory/pool_resource.hpp"

namespace headrace::detail {
namespace {

struct alignas(256) Counted {
  Counted(std::atomic<int>& count, std::unique_ptr<int> given) : live(count), value(*given) {
    if (value < 0) throw std::runtime_error("negative");
    ++live;
  }
  ~Counted() { --live; }

  std::atomic<int>& live;
  int value;
};

template <class Pool>
struct Pools : testing::Test {
  Counted* create(int value) { return pool->create(live, std::make_unique<int>(value)); }

  void TearDown() override {
    pool.reset();
    EXPECT_EQ(live, 0);
    EXPECT_EQ(upstream.held, 0U);
  }

  std::atomic<int> live{0};
  CountingUpstream upstream;
  std::optional<Pool> pool{std::in_place, upstream};
};

using BothPools = testing::Types<ObjectPool<Counted>, SharedObjectPool<Counted>>;
TYPED_TEST_SUITE(Pools, BothPools);

TYPED_TEST(Pools, ThreadsDestroyEachOthersObjects) {
  std::array<std::atomic<Counted*>, 700> places{};
  const auto replace = [&](int seed) {
    support::Dice dice(seed);
    for (int step = 0; step < 10'000; ++step) {
      const auto place = static_cast<int>(dice.between(0, std::ssize(places) - 1));
      Counted* made = this->create(place);
      ASSERT_EQ(reinterpret_cast<std::uintptr_t>(made) % alignof(Counted), 0U);
      Counted* old = places[place].exchange(made);
      ASSERT_TRUE(old == nullptr || old->value == place);
      this->pool->destroy(old);
    }
  };
  for (int generation = 0; generation < 3; ++generation) {
    const std::jthread first(replace, 2 * generation);
    const std::jthread second(replace, 2 * generation + 1);
  }
  EXPECT_EQ(this->live, std::ssize(places));
  for (Counted* object : places) this->pool->destroy(object);
  EXPECT_LT(this->upstream.most_held, 2 * places.size() * sizeof(Counted));
}

TYPED_TEST(Pools, AFailureLosesNoMemory) {
  this->upstream.limit = 100'000;
  for (int attempt = 0; attempt < 500; ++attempt)
    EXPECT_THROW(this->create(-1), std::runtime_error);
  std::vector<Counted*> objects;
  EXPECT_THROW(for (;;) objects.push_back(this->create(1)), std::bad_alloc);
  EXPECT_GT(objects.size() * sizeof(Counted), 90'000U);
  for (Counted* object : objects) this->pool->destroy(object);
  this->pool->destroy(this->create(2));
}

TYPED_TEST(Pools, AThreadMayUseOneWhileItExits) {
  struct Farewell {
    ~Farewell() { action(); }
    std::function<void()> action;
  };
  for (int round = 0; round < 300; ++round) {
    on_a_thread([this] {
      thread_local Farewell farewell;  // made first, so it ends after the thread's slot
      farewell.action = [this, object = this->create(1)] {
        this->pool->destroy(object);
        this->pool->destroy(this->create(2));
      };
    });
  }
  EXPECT_LE(this->upstream.requests, 4U);
}

TYPED_TEST(Pools, AddressSanitizerSeesAUseAfterDestroy) {
  Counted* kept = this->create(1);
  Counted* gone = this->create(2);
  on_a_thread([&] { this->pool->destroy(gone); });
  EXPECT_FALSE(is_poisoned(kept));
  EXPECT_EQ(is_poisoned(gone), kAddressSanitizer);
  this->pool->destroy(kept);
}

TEST(ObjectPool, HoldsObjectsSmallerThanAPointer) {
  ObjectPool<const char> pool;
  std::vector<const char*> letters(1000);
  for (std::size_t index = 0; index < letters.size(); ++index) {
    letters[index] = pool.create(static_cast<char>(index));
  }
  for (std::size_t index = 0; index < letters.size(); ++index) {
    EXPECT_EQ(*letters[index], static_cast<char>(index));
    pool.destroy(letters[index]);
  }
}

TEST(PoolResource, BlocksOfAnySizeAreAlignedAndDoNotOverlap) {
  CountingUpstream upstream;
  {
    PoolResource pool(upstream);
    churn(pool);
    const volatile std::size_t huge = SIZE_MAX - 1;
    EXPECT_THROW(static_cast<void>(pool.allocate(huge, 64)), std::bad_alloc);
  }
  EXPECT_EQ(upstream.held, 0U);
}

// Case C3.
TEST(PoolResource, MemoryIsFlatWhenAConsumerOnlyFrees) {
  constexpr std::size_t kProducers = 4;
  const std::size_t blocks = support::kSanitized ? 100'000 : 10'000'000;
  CountingUpstream upstream;
  PoolResource pool(upstream);
  const auto items = make_doorbell("adaptive", {.oversubscribed = true});
  std::vector<std::unique_ptr<Doorbell>> bells;
  std::deque<Channel<Object>> channels;
  std::vector<std::jthread> producers;
  for (std::size_t producer = 0; producer < kProducers; ++producer) {
    bells.push_back(make_doorbell("adaptive", {.oversubscribed = true}));
    producers.emplace_back(
        [&, &channel = channels.emplace_back(1000 / kProducers, *items, *bells.back())] {
          for (std::size_t block = 0; block < blocks / kProducers; ++block) {
            channel.send(Object::from(pool, 200));
          }
        });
  }
  for (std::size_t block = 0; block < blocks; ++block) {
    Object object;
    channels[block % kProducers].receive(object);
    object.free();
  }
  EXPECT_LT(upstream.most_held, 600'000U);  // what is in flight, and two batches for each thread
}

// Case C4.
TEST(PoolResource, BlocksOutliveTheirThread) {
  CountingUpstream upstream;
  PoolResource pool(upstream);
  for (int round = 0; round < (support::kSanitized ? 50 : 1000); ++round) {
    std::vector<Object> blocks;
    on_a_thread(
        [&] { blocks = {Object::from(pool, 48, round), Object::from(pool, 8 * kMiB, round)}; });
    free_all(blocks);
  }
  EXPECT_LT(upstream.most_held, 8 * kMiB + 50'000);
}

TEST(PoolResource, AddressSanitizerSeesAUseAfterFreeAndAnOverrun) {
  PoolResource pool;
  const Object kept = Object::from(pool, 56);
  const Object freed = Object::from(pool, 56);
  on_a_thread([&] { freed.free(); });
  EXPECT_FALSE(is_poisoned(kept.start + 55));
  EXPECT_EQ(is_poisoned(kept.start + 56), kAddressSanitizer);
  EXPECT_EQ(is_poisoned(freed.start), kAddressSanitizer);
}

}  // namespace
}  // namespace headrace::detail
