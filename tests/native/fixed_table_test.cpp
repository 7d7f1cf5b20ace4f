#include "headrace/table/fixed_table.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace headrace {
namespace {

/// Keys that are equal modulo `classes` collide.
struct Modulo {
  std::uint64_t classes;
  std::size_t operator()(std::uint64_t key) const { return key % classes; }
};

using Table = FixedTable<std::uint64_t, std::uint64_t, Modulo>;

TEST(FixedTable, AgreesWithAMapThatRefusesKeysBeyondItsCapacity) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const std::size_t capacity = seed < 4 ? seed : random() % 200;
    Table table(capacity, Modulo{1 + (random() % 400)});
    std::unordered_map<std::uint64_t, std::pair<std::uint64_t, const std::uint64_t*>> expected;
    for (int step = 0; step < 1000; ++step) {
      const std::uint64_t key = random() % (2 * capacity + 2);
      const auto known = expected.find(key);
      const std::uint64_t* stored = known == expected.end() ? nullptr : known->second.second;
      ASSERT_EQ(table.find(key), stored) << seed;
      if (random() % 2 == 0) continue;

      const std::uint64_t value = random();
      const auto result = table.insert(key, value);
      if (stored != nullptr || expected.size() == capacity) {
        ASSERT_EQ(result.status, stored ? InsertStatus::present : InsertStatus::full) << seed;
        ASSERT_EQ(result.value, stored) << seed;
      } else {
        ASSERT_EQ(result.status, InsertStatus::inserted) << seed;
        expected[key] = {value, result.value};
      }
      ASSERT_EQ(table.size(), expected.size()) << seed;
    }
    for (const auto& [key, entry] : expected) ASSERT_EQ(*entry.second, entry.first) << seed;
    EXPECT_EQ(table.capacity(), capacity);
  }
}

TEST(FixedTable, DestroysWhatItHoldsAndKeepsNothingThatItRefused) {
  const auto token = std::make_shared<int>();
  {
    FixedTable<std::string, std::shared_ptr<int>> table(2);
    for (const char* key : {"a", "a", "b", "c"}) (void)table.insert(key, token);
    EXPECT_EQ(token.use_count(), 3);
  }
  EXPECT_EQ(token.use_count(), 1);
}

struct alignas(256) Fragile {
  explicit Fragile(bool breaks) : breaks(breaks) {}
  // NOLINTNEXTLINE(bugprone-exception-escape, bugprone-unsafe-to-allow-exceptions)
  Fragile(Fragile&& other) noexcept(false) : breaks(other.breaks) {
    if (breaks) throw std::runtime_error("broken");
  }
  bool breaks;
};

TEST(FixedTable, IsUnchangedByAnInsertThatThrows) {
  FixedTable<int, Fragile> table(1);
  EXPECT_THROW((void)table.insert(1, Fragile(true)), std::runtime_error);
  EXPECT_EQ(table.find(1), nullptr);
  const auto result = table.insert(2, Fragile(false));
  EXPECT_EQ(result.status, InsertStatus::inserted);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(result.value) % alignof(Fragile), 0U);
}

TEST(FixedTable, RefusesACapacityOf2To32) {
  EXPECT_THROW(Table(std::size_t{1} << 32, Modulo{1}), std::length_error);
}

TEST(FixedTable, RacingThreadsStoreEachKeyOnceAndAllSeeThatValue) {
  constexpr std::uint64_t kKeys = 3000;
  constexpr std::uint64_t kThreads = 4;
  for (const std::size_t capacity : {kKeys, kKeys / 2}) {
    Table table(capacity, Modulo{kKeys / 4});
    std::atomic<std::size_t> inserted = 0;
    std::atomic<std::uint64_t> started = 0;
    std::vector<std::vector<const std::uint64_t*>> seen(kThreads);
    const auto race = [&](std::uint64_t thread) {
      std::mt19937_64 random(thread);
      for (++started; started < kThreads;) std::this_thread::yield();
      for (std::uint64_t key = 0; key < kKeys; ++key) {
        const auto result = table.insert(key, (key * kThreads) + thread);
        inserted += result.status == InsertStatus::inserted ? 1 : 0;
        seen[thread].push_back(result.value);
        const std::uint64_t other = random() % kKeys;
        if (const std::uint64_t* value = table.find(other)) {
          EXPECT_EQ(*value / kThreads, other);
        }
        if (key % 64 == 0) std::this_thread::yield();
      }
    };
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (std::uint64_t thread = 0; thread < kThreads; ++thread) threads.emplace_back(race, thread);
    for (std::thread& thread : threads) thread.join();

    EXPECT_EQ(inserted, capacity);
    for (std::uint64_t key = 0; key < kKeys; ++key) {
      ASSERT_EQ(table.find(key) != nullptr, key < capacity);
      for (const auto& values : seen) ASSERT_EQ(values[key], table.find(key));
    }
  }
}

}  // namespace
}  // namespace headrace
