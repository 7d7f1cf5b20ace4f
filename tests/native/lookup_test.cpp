#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <random>

#include "lookup/lru_cache.hpp"
#include "lookup/table_benchmark.hpp"

namespace headrace::detail {
namespace {

TEST(LruCache, AgreesWithAListInOrderOfUse) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const std::size_t capacity = 1 + (seed % 20);
    LruCache<std::uint64_t, int, std::hash<std::uint64_t>> cache(capacity);
    std::list<std::pair<std::uint64_t, int>> newest_first;
    for (int step = 0; step < 1000; ++step) {
      const std::uint64_t key = std::minstd_rand(random() % (3 * capacity))();
      const auto known =
          std::ranges::find(newest_first, key, &std::pair<std::uint64_t, int>::first);
      const bool is_known = known != newest_first.end();
      if (random() % 2 == 0) {
        ASSERT_EQ(cache.insert(key, step), !is_known) << seed;
        if (!is_known) newest_first.emplace_front(key, step);
        if (newest_first.size() > capacity) newest_first.pop_back();
        continue;
      }
      int value = -1;
      ASSERT_EQ(cache.find(key, value), is_known) << seed;
      ASSERT_EQ(value, is_known ? known->second : -1) << seed;
      if (is_known) newest_first.splice(newest_first.begin(), newest_first, known);
    }
  }
}

TEST(Labels, DifferIfAnyByteDoes) {
  const Labels labels = TableEntry::numbered(1).labels;
  EXPECT_EQ(labels, TableEntry::numbered(1).labels);
  for (std::size_t byte = 0; byte < labels.bytes.size(); ++byte) {
    Labels other = labels;
    ++other.bytes[byte];
    EXPECT_NE(labels, other) << byte;
  }
}

enum class Fault : std::uint8_t { none, loses_the_last_insert, changes_a_value, finds_anything };

constexpr std::uint32_t kEntries = 100;
constexpr std::size_t kInserts = 250;

template <Fault fault>
struct MapTable {
  explicit MapTable(std::size_t capacity) : capacity(capacity) {}

  bool find(const Labels& labels, Coefficient& coefficient) {
    const auto found = map.find(labels.bytes);
    if (found == map.end()) return fault == Fault::finds_anything;
    coefficient = found->second + (fault == Fault::changes_a_value && ++hits == 500 ? 1 : 0);
    return true;
  }

  bool insert(const Labels& labels, Coefficient coefficient) {
    if (fault == Fault::loses_the_last_insert && map.size() + 1 == kEntries + kInserts) return true;
    return map.size() < capacity && map.emplace(labels.bytes, coefficient).second;
  }

  std::size_t capacity;
  int hits = 0;
  std::map<decltype(Labels::bytes), Coefficient> map;
};

/// A quarter of the operations are inserts.
template <Fault fault>
std::string verdict_on(std::size_t capacity = kEntries + kInserts) {
  TableBenchmark<MapTable<fault>> benchmark({.entries = kEntries,
                                             .capacity = capacity,
                                             .insert_share = LookupWork::kWhole / 4,
                                             .threads = 1,
                                             .seed = 1});
  const std::atomic<bool> stopped = false;
  ThreadWork work;
  work.quota = 4 * kInserts;
  work.stopped = &stopped;
  benchmark.prepare(work);
  benchmark.run(work);
  benchmark.conclude(work);
  return benchmark.inspect(work);
}

TEST(Lookup, InsertsExactlyItsShare) {
  EXPECT_EQ(verdict_on<Fault::none>(), "");
  EXPECT_NE(verdict_on<Fault::none>(kEntries + kInserts - 1), "");
}

TEST(Lookup, CatchesEachKindOfWrongAnswer) {
  const std::string one = "wrong result: 1 of the table's answers were wrong";
  EXPECT_EQ(verdict_on<Fault::loses_the_last_insert>(), one);
  EXPECT_EQ(verdict_on<Fault::changes_a_value>(), one);
  EXPECT_NE(verdict_on<Fault::finds_anything>(), "");
}

}  // namespace
}  // namespace headrace::detail
