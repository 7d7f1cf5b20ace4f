#include "headrace/memory/streamflow.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <latch>
#include <mutex>
#include <optional>
#include <semaphore>
#include <set>
#include <thread>
#include <vector>

#include "allocator_support.hpp"

namespace headrace::detail {
namespace {

using Variant = StreamflowResource::Variant;

constexpr std::size_t kOneChunk = 2 * kMiB + (64 << 10);  // with the heaps' own records

class Streamflow : public testing::TestWithParam<Variant> {
 protected:
  void TearDown() override {
    resource.reset();
    EXPECT_EQ(upstream.held, 0U);
  }

  std::vector<Object> take(std::size_t count, std::size_t bytes) {
    std::vector<Object> objects(count);
    int paint = 0;
    for (Object& object : objects) object = Object::from(*resource, bytes, ++paint);
    return objects;
  }

  std::vector<Object> take_until_exhausted(std::size_t bytes) {
    std::vector<Object> objects;
    EXPECT_THROW(for (;;) objects.push_back(Object::from(*resource, bytes)), std::bad_alloc);
    return objects;
  }

  CountingUpstream upstream;
  std::optional<StreamflowResource> resource{std::in_place, GetParam(), upstream};
};

TEST_P(Streamflow, ThreadsThatComeAndGoTradeObjectsOfTwoResources) {
  StreamflowResource second(GetParam(), upstream);
  struct Stall {
    std::mutex mutex;
    Object object;
  };
  std::vector<Stall> market(2000);
  const auto trade = [&](int seed) {
    support::Dice dice(seed);
    for (std::int64_t step = dice.of({3, 300, 3000}); step > 0; --step) {
      const std::int64_t largest = dice.one_in(50) ? 40'000 : dice.of({1, 64, 300, 2000});
      Object object = Object::from(dice.one_in(8) ? second : *resource,
                                   static_cast<std::size_t>(dice.between(0, largest)),
                                   static_cast<int>(dice.between(0, 255)),
                                   std::size_t{1} << dice.between(0, dice.one_in(20) ? 16 : 4));
      if (!dice.one_in(4)) {
        Stall& stall = market[static_cast<std::size_t>(dice.between(0, std::ssize(market) - 1))];
        const std::scoped_lock lock(stall.mutex);
        std::swap(stall.object, object);
      }
      object.free();
    }
  };
  {
    std::array<std::jthread, 6> lineages;
    for (int lineage = 0; lineage < std::ssize(lineages); ++lineage) {
      lineages[static_cast<std::size_t>(lineage)] = std::jthread([&, lineage] {
        for (int generation = 0; generation < (support::kSanitized ? 10 : 40); ++generation) {
          on_a_thread([&] { trade(100 * lineage + generation); });
        }
      });
    }
  }
  for (const Stall& stall : market) stall.object.free();
}

TEST_P(Streamflow, RemoteFreesRaceWithTheOwnersExitAndWithEachOther) {
  for (int round = 0; round < (support::kSanitized ? 30 : 200); ++round) {
    std::vector<Object> objects;
    std::latch filled(1);
    const auto free_every_third = [&](std::size_t first) {
      filled.wait();
      for (std::size_t i = first; i < objects.size(); i += 3) objects[i].free();
    };
    const std::array threads = {std::jthread(free_every_third, 0),
                                std::jthread(free_every_third, 1),
                                std::jthread(free_every_third, 2), std::jthread([&] {
                                  objects = take(1500, 500);
                                  filled.count_down();
                                })};
  }
  EXPECT_LE(upstream.most_held, kOneChunk);
}

TEST_P(Streamflow, SizesAroundEveryBoundaryTakeEveryAlignment) {
  for (std::size_t alignment = 1; alignment <= 4 * kMiB; alignment *= 2) {
    std::vector<Object> objects;
    for (std::size_t size = 1; size <= 32 << 10; size *= 2) {
      for (const std::size_t bytes : {size - 1, size, size + 1}) {
        objects.push_back(
            Object::from(*resource, bytes, static_cast<int>(objects.size()), alignment));
      }
    }
    free_all(objects);
  }
}

TEST_P(Streamflow, ObjectsOfNoBytesAreDistinct) {
  const std::vector<Object> objects = take(100, 0);
  std::set<void*> addresses;
  for (const Object& object : objects) addresses.insert(object.start);
  EXPECT_EQ(addresses.size(), objects.size());
  free_all(objects);
}

TEST_P(Streamflow, HugeSizesDoNotWrap) {
  for (const std::size_t bytes : {SIZE_MAX, SIZE_MAX - 15, SIZE_MAX - 4095, SIZE_MAX / 2}) {
    for (const std::size_t alignment : {1U, 16U, 4096U}) {
      EXPECT_THROW(static_cast<void>(resource->allocate(bytes, alignment)), std::bad_alloc);
    }
  }
}

TEST_P(Streamflow, OnlyTheVariantWithHeadersSpendsBytesOnThem) {
  const std::vector<Object> objects = take(2, 32);
  EXPECT_EQ(objects[1].start - objects[0].start, GetParam() == Variant::headers ? 48 : 32);
}

TEST_P(Streamflow, ExhaustionIsBadAllocAndLeavesItUsable) {
  upstream.limit = 0;
  EXPECT_TRUE(take_until_exhausted(1000).empty());
  upstream.limit = kOneChunk;
  const std::vector<Object> objects = take_until_exhausted(1000);
  EXPECT_GT(objects.size(), 2000U);
  free_all(objects);
  EXPECT_GT(take_until_exhausted(100).size(), 15'000U);
}

TEST_P(Streamflow, ThreadsFreeIntoOrphansWhileUpstreamIsExhausted) {
  constexpr std::size_t kThreads = 12;
  std::vector<Object> objects;
  on_a_thread([&] { objects = take(kThreads * 100, 1000); });
  upstream.limit = upstream.held.load();
  {
    std::latch all_done(kThreads);
    std::array<std::jthread, kThreads> threads;
    for (std::size_t thread = 0; thread < kThreads; ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (std::size_t i = 0; i < 100; ++i) objects[100 * thread + i].free();
        all_done.arrive_and_wait();
      });
    }
  }
  EXPECT_GT(take_until_exhausted(1000).size(), 2000U);
}

TEST_P(Streamflow, EmptyPageBlocksGoBackUpstream) {
  free_all(take(10'000, 4000));
  EXPECT_LT(upstream.held, upstream.most_held / 4);
}

TEST_P(Streamflow, RoundsOfTheSameSizeStopAskingUpstream) {
  for (int round = 0; round < 3; ++round) free_all(take(2500, 4000));
  const std::size_t requests = upstream.requests;
  free_all(take(2500, 4000));
  EXPECT_EQ(upstream.requests, requests);
}

TEST_P(Streamflow, TheFirstThreadToFreeIntoAnOrphanAdoptsIt) {
  Object::from(*resource, 2000).free();  // or this thread would inherit the dead one's heap
  std::vector<Object> objects;
  on_a_thread([&] { objects = take(10, 48); });
  objects[3].free();
  on_a_thread([&] { EXPECT_NE(Object::from(*resource, 48).start, objects[3].start); });
  EXPECT_EQ(Object::from(*resource, 48).start, objects[3].start);
}

TEST_P(Streamflow, OrphansWithRoomAreFilledBeforeUpstreamIsAsked) {
  Object::from(*resource, 16).free();
  on_a_thread([&] {
    const std::vector<Object> objects = take(8000, 1000);
    for (std::size_t i = 0; i < objects.size(); i += 2) objects[i].free();
  });
  const std::size_t held = upstream.held;
  free_all(take(4000, 1000));
  EXPECT_EQ(upstream.most_held, held);
}

TEST_P(Streamflow, MemoryIsFlatWhenAConsumerOnlyFrees) {
  constexpr int kProducers = 4;
  constexpr int kBatch = 250;  // one of each producer's is in flight
  constexpr int kBatches = support::kSanitized ? 40 : 1000;
  struct Tray {
    std::binary_semaphore emptied{1};
    std::binary_semaphore filled{0};
    std::vector<Object> objects;
    std::jthread producer;
  };
  std::array<Tray, kProducers> trays;
  for (Tray& tray : trays) {
    tray.producer = std::jthread([&] {
      for (int batch = 0; batch < kBatches; ++batch) {
        tray.emptied.acquire();
        tray.objects = take(kBatch, 200);
        tray.filled.release();
      }
    });
  }
  std::size_t held_after_a_tenth = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    if (batch == kBatches / 10) held_after_a_tenth = upstream.most_held;
    for (Tray& tray : trays) {
      tray.filled.acquire();
      free_all(tray.objects);
      tray.emptied.release();
    }
  }
  EXPECT_LE(held_after_a_tenth, kOneChunk);
  EXPECT_LE(upstream.most_held, kOneChunk);
}

TEST_P(Streamflow, ObjectsOutliveTheirThread) {
  for (int round = 0; round < (support::kSanitized ? 100 : 1000); ++round) {
    std::vector<Object> objects;
    on_a_thread([&] {
      objects.push_back(Object::from(*resource, 48, round));
      // Upstream does the work for a large object, and painting it takes long.
      if (round % 50 == 0) objects.push_back(Object::from(*resource, 8 * kMiB, round));
    });
    if (round % 3 == 0) {
      free_all(objects);
    } else {
      on_a_thread([&] { free_all(objects); });
    }
  }
  EXPECT_LE(upstream.most_held, 8 * kMiB + kOneChunk);
  EXPECT_LE(upstream.held, kOneChunk);
}

TEST_P(Streamflow, DestructorsAllocateAndFreeWhileAThreadEnds) {
  struct Keeper {
    Object object;
    ~Keeper() {
      object.free();
      Object::from(*object.source, 300).free();
    }
  };
  Object::from(*resource, 16).free();  // the allocator's own key comes first
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, [](void* keeper) { delete static_cast<Keeper*>(keeper); }), 0);
  for (int round = 0; round < 100; ++round) {
    on_a_thread([&] {
      thread_local Keeper keeper;
      keeper.object = Object::from(*resource, 10'000);
      pthread_setspecific(key, new Keeper{Object::from(*resource, 10'000)});
    });
  }
  pthread_key_delete(key);
  EXPECT_LE(upstream.most_held, kOneChunk);
}

TEST_P(Streamflow, ThreadsOutliveTheResource) {
  std::latch used(2);
  std::latch replaced(1);
  const auto use = [&](bool again) {
    take(100, 64);
    used.count_down();
    replaced.wait();
    if (again) free_all(take(100, 64));
  };
  const std::array threads = {std::jthread(use, false), std::jthread(use, true)};
  used.wait();
  resource.reset();
  EXPECT_EQ(upstream.held, 0U);
  resource.emplace(GetParam(), upstream);
  replaced.count_down();
}

TEST_P(Streamflow, TheResourceEndsWhileItsThreadsDo) {
  for (int round = 0; round < 50; ++round) {
    std::latch used(1);
    const std::jthread thread([&] {
      for (std::size_t bytes = 16; bytes < 2000; bytes += 100) take(1, bytes);
      used.count_down();
    });
    used.wait();
    resource.emplace(GetParam(), upstream);
    EXPECT_EQ(upstream.held, 0U);
  }
}

TEST_P(Streamflow, AddressSanitizerSeesAUseAfterFree) {
  const std::vector<Object> objects = take(3, 40);
  objects[0].free();
  on_a_thread([&] { objects[1].free(); });
  EXPECT_FALSE(is_poisoned(objects[2].start + 39));
  for (const unsigned char* byte : {objects[0].start, objects[1].start, objects[2].start + 40}) {
    EXPECT_EQ(is_poisoned(byte), kAddressSanitizer);
  }
}

std::string name_of_variant(const testing::TestParamInfo<Variant>& variant) {
  constexpr std::array kNames = {"headers", "headerless", "superpages"};
  return kNames[static_cast<std::size_t>(variant.param)];
}

INSTANTIATE_TEST_SUITE_P(Variants, Streamflow,
                         testing::Values(Variant::headers, Variant::headerless,
                                         Variant::superpages),
                         name_of_variant);

}  // namespace
}  // namespace headrace::detail
