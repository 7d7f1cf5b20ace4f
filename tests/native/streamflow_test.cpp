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

#include "support.hpp"

namespace headrace::detail {
namespace {

using Variant = StreamflowResource::Variant;

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kOneChunk = 2 * kMiB + (64 << 10);  // with the heaps' own records

class CountingUpstream final : public std::pmr::memory_resource {
 public:
  std::atomic<std::size_t> held{0};
  std::atomic<std::size_t> most_held{0};
  std::atomic<std::size_t> requests{0};
  std::atomic<std::size_t> limit{1024 * kMiB};

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes > limit || held + bytes > limit) throw std::bad_alloc();
    ++requests;
    const std::size_t now = held += bytes;
    for (std::size_t most = most_held; most < now && !most_held.compare_exchange_weak(most, now);) {
    }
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

/// An object filled with one byte. Two that overlap spoil each other's paint.
struct Object {
  std::pmr::memory_resource* source = nullptr;
  unsigned char* start = nullptr;
  std::size_t bytes = 0;
  std::size_t alignment = 0;
  unsigned char paint = 0;

  static Object from(std::pmr::memory_resource& source, std::size_t bytes, int paint = 1,
                     std::size_t alignment = 8) {
    auto* start = static_cast<unsigned char*>(source.allocate(bytes, alignment));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(start) % alignment, 0U);
    std::memset(start, paint, bytes);
    return {&source, start, bytes, alignment, static_cast<unsigned char>(paint)};
  }

  void free() const {
    if (start == nullptr) return;
    EXPECT_TRUE(bytes == 0 || (*start == paint && std::memcmp(start, start + 1, bytes - 1) == 0));
    source->deallocate(start, bytes, alignment);
  }
};

void free_all(const std::vector<Object>& objects) {
  for (const Object& object : objects) object.free();
}

template <class Action>
void on_a_thread(Action action) {
  std::thread(action).join();
}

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
  if (!kAddressSanitizer) GTEST_SKIP() << "needs AddressSanitizer";
  const std::vector<Object> objects = take(3, 40);
  objects[0].free();
  on_a_thread([&] { objects[1].free(); });
  const auto write = [](volatile unsigned char* byte) { *byte = 0; };
  EXPECT_DEATH(write(objects[0].start), "use-after-poison");
  EXPECT_DEATH(write(objects[1].start), "use-after-poison");
  EXPECT_DEATH(write(objects[2].start + 40), "use-after-poison");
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
