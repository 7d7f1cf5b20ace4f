#include <headrace/headrace.hpp>

#include "support.hpp"

namespace {

/// With no room to spare, so that a sanitizer sees any read beyond it.
std::vector<char> draw_bytes(support::Dice& dice, std::int64_t size) {
  std::vector<char> bytes(static_cast<std::size_t>(size));
  for (char& byte : bytes) byte = dice.one_in(8) ? dice.of({'\0', '\xff', 'b'}) : 'a';
  return bytes;
}

TEST(Text, HoldsComparesAndHashesAsAStringDoes) {
  using headrace::Text;
  support::Dice dice(1);
  for (int round = 0; round < 5000; ++round) {
    const std::int64_t size = dice.between(0, 20);
    const std::vector<char> left = draw_bytes(dice, size);
    const std::vector<char> right = draw_bytes(dice, size + dice.between(0, 1));
    const std::string_view one(left.data(), left.size());
    const std::string_view other(right.data(), right.size());
    Text first(one);
    Text second(other);
    ASSERT_EQ(first.view(), one);
    ASSERT_EQ(first == second, one == other);
    ASSERT_EQ(second == first, one == other);
    ASSERT_EQ(first < second, one < other);
    ASSERT_EQ(std::hash<Text>{}(first) == std::hash<Text>{}(second), one == other);
    second = first;
    first = Text();
    ASSERT_EQ(second.view(), one);
    ASSERT_EQ(Text(std::move(second)).view(), one);
  }
}

}  // namespace
