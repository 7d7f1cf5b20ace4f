#include "headrace/table/flat_table.hpp"

#include <map>

#include "support.hpp"

namespace {

TEST(FlatTable, AgreesWithAMapForDenseSpacedAndRandomKeys) {
  for (int seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    support::Dice dice(seed);
    const auto spacing = dice.of<std::int64_t>({1, 1, 8, 4096, std::int64_t{1} << 40, 2654435761});
    const std::int64_t range = dice.of({3, 100, 3000});
    headrace::detail::FlatTable<std::int64_t, int> table;
    std::map<std::int64_t, int> expected;
    for (int step = 0; step < 4000; ++step) {
      const std::int64_t key = spacing * dice.between(-range / 3, range);
      ASSERT_EQ(table.find(key) != nullptr, expected.contains(key));
      ASSERT_EQ(++table[key], ++expected[key]);
      if (dice.one_in(700)) {
        table.erase_if([](std::int64_t /*key*/, int count) { return count % 2 == 1; });
        std::erase_if(expected, [](const auto& entry) { return entry.second % 2 == 1; });
      } else if (dice.one_in(1500)) {
        std::map<std::int64_t, int> drained;
        table.drain([&](std::int64_t each, int count) { drained[each] += count; });
        ASSERT_EQ(drained, std::exchange(expected, {}));
      }
      ASSERT_EQ(table.size(), expected.size());
    }
  }
}

}  // namespace
