#include "headrace/memory/small_vector.hpp"

#include <list>
#include <ranges>
#include <set>
#include <sstream>

#include "support.hpp"

namespace headrace {
namespace {

static_assert(std::ranges::contiguous_range<SmallVector<int>>);
static_assert(std::is_nothrow_move_constructible_v<SmallVector<std::string>>);

/// Knows where each of its kind lives, and fails to be copied or moved when the fuse has burnt.
class alignas(64) Tracked {
 public:
  static inline std::set<const Tracked*> live;
  static inline std::int64_t fuse = -1;

  Tracked(int value = 0) : value_(value) { arrive(); }
  Tracked(const Tracked& other) : Tracked(other.value()) {}
  // NOLINTBEGIN(performance-noexcept-move-constructor,bugprone-exception-escape)
  Tracked(Tracked&& other) : Tracked(other.value()) { other.value_ = -1; }
  Tracked& operator=(Tracked&& other) {
    *this = other;
    other.value_ = -1;
    return *this;
  }
  // NOLINTEND(performance-noexcept-move-constructor,bugprone-exception-escape)
  Tracked& operator=(const Tracked& other) {
    burn();
    if (value() != other.value()) value_ = other.value();
    return *this;
  }
  ~Tracked() { EXPECT_EQ(live.erase(this), 1U); }

  [[nodiscard]] int value() const {
    EXPECT_TRUE(live.contains(this));
    return value_;
  }
  bool operator==(const Tracked& other) const { return value() == other.value(); }
  bool operator<(const Tracked& other) const { return value() < other.value(); }

 private:
  static void burn() {
    if (fuse-- == 0) throw std::runtime_error("fuse");
  }

  void arrive() {
    burn();
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(this) % alignof(Tracked), 0U);
    EXPECT_TRUE(live.insert(this).second);
  }

  int value_;
};

using Small = SmallVector<Tracked, 4>;

/// The first operations are those that must change nothing if they fail.
constexpr int kAllOrNothing = 8;
constexpr int kOperations = 25;

/// Does what `seed` picks, and returns the index or count that the operation gives.
template <class Vector>
std::ptrdiff_t operate(int operation, int seed, Vector& vector, Vector& other) {
  support::Dice dice(seed);
  const auto count = static_cast<std::size_t>(dice.between(0, 9));
  const auto at = vector.cbegin() + dice.between(0, std::ssize(vector));
  const auto to = at + dice.between(0, vector.cend() - at);
  const auto number = static_cast<int>(dice.between(0, 9));
  const typename Vector::value_type fresh = number;
  const auto& value =
      vector.empty() || dice.one_in(2) ? fresh : vector.at(dice.between(0, std::ssize(vector) - 1));
  const auto index = [&](auto position) { return position - vector.begin(); };
  const std::list<int> numbers(count, number);
  std::istringstream text("3 1 4 1 5 9");
  using Read = std::istream_iterator<int>;
  // clang-format off
  switch (operation) {
    case 0: vector.push_back(value); break;
    case 1: return index(typename Vector::iterator(&vector.emplace_back(number)));
    case 2: vector.resize(count); break;
    case 3: vector.resize(count, value); break;
    case 4: vector.reserve(2 * count); break;
    case 5: vector.shrink_to_fit(); break;
    case 6: return index(vector.insert(vector.cend(), value));
    case 7: return (Vector(vector) == other) + 2 * (vector < other) + 4 * (vector >= other);
    case 8: return index(vector.insert(at, value));
    case 9: return index(vector.insert(at, count, value));
    case 10: return index(vector.insert(at, numbers.begin(), numbers.end()));
    case 11: return index(vector.insert(at, Read(text), Read()));
    case 12: return index(vector.insert(at, {fresh, value}));
    case 13: return index(vector.emplace(at, number));
    case 14: return index(vector.erase(at, to));
    case 15: return at == vector.cend() ? 0 : index(vector.erase(at));
    case 16: return static_cast<std::ptrdiff_t>(erase(vector, fresh));
    case 17: if (!vector.empty()) vector.pop_back(); break;
    case 18: vector.assign(count, fresh); break;
    case 19: vector.assign(other.rbegin(), other.rend()); break;
    case 20: vector = other; break;
    case 21: vector = std::exchange(other, Vector()); break;
    case 22: swap(vector, other); break;
    case 23: other = Vector(count, value); break;
    default: vector = {value, fresh}; break;
  }
  // clang-format on
  return 0;
}

std::vector<int> values_in(const Small& vector) {
  std::vector<int> values;
  for (const Tracked& element : vector) values.push_back(element.value());
  return values;
}

TEST(SmallVector, DoesWhatAVectorDoesAndLosesNothingWhenAnElementThrows) {
  support::Dice dice(1);
  int failures = 0;
  {
    std::array<Small, 2> small;
    std::array<std::vector<int>, 2> model;
    for (int step = 0; step < 20'000; ++step) {
      const auto operation = static_cast<int>(dice.between(0, kOperations - 1));
      const auto one = static_cast<std::size_t>(dice.between(0, 1));
      Tracked::fuse = dice.one_in(3) ? dice.between(1, 12) : -1;
      try {
        const std::ptrdiff_t result = operate(operation, step, small[one], small[1 - one]);
        ASSERT_EQ(result, operate(operation, step, model[one], model[1 - one])) << operation;
      } catch (const std::runtime_error&) {
        ++failures;
        if (operation >= kAllOrNothing) model = {values_in(small[0]), values_in(small[1])};
      }
      ASSERT_EQ(values_in(small[0]), model[0]) << operation;
      ASSERT_EQ(values_in(small[1]), model[1]) << operation;
      ASSERT_EQ(Tracked::live.size(), small[0].size() + small[1].size()) << operation;
      ASSERT_GE(small[one].capacity(), small[one].size());
    }
  }
  Tracked::fuse = -1;
  EXPECT_TRUE(Tracked::live.empty());
  EXPECT_GT(failures, 1000);
}

TEST(SmallVector, ElementsAreInlineUntilTheyOutgrowTheRoom) {
  SmallVector<int, 3> vector{1, 2, 3};
  const auto is_inline = [&] {
    return reinterpret_cast<std::uintptr_t>(vector.data()) -
               reinterpret_cast<std::uintptr_t>(&vector) <
           sizeof vector;
  };
  EXPECT_TRUE(is_inline());
  vector.push_back(4);
  EXPECT_FALSE(is_inline());
  vector.pop_back();
  vector.shrink_to_fit();
  EXPECT_TRUE(is_inline());
  EXPECT_EQ(vector, (SmallVector<int, 3>{1, 2, 3}));
}

TEST(SmallVector, HoldsWhatCanOnlyBeMoved) {
  SmallVector<std::unique_ptr<int>, 2> vector(1);
  for (int value = 0; value < 5; ++value)
    vector.insert(vector.begin(), std::make_unique<int>(value));
  vector.push_back(std::move(vector.front()));
  EXPECT_EQ(erase(vector, nullptr), 2U);
  const auto* storage = vector.data();
  auto moved = std::move(vector);
  EXPECT_EQ(moved.data(), storage);
  const decltype(moved) taken(std::move_iterator(moved.begin()), std::move_iterator(moved.end()));
  std::vector<int> values;
  for (const auto& element : taken) values.push_back(*element);
  EXPECT_EQ(values, (std::vector{3, 2, 1, 0, 4}));
}

TEST(SmallVector, RefusesWhatIsOutOfRange) {
  SmallVector<std::uint64_t> vector(3, 7);
  const volatile std::size_t huge = SIZE_MAX;
  EXPECT_THROW(static_cast<void>(vector.at(3)), std::out_of_range);
  EXPECT_THROW(vector.reserve(huge / 8), std::length_error);
  EXPECT_THROW(vector.insert(vector.end(), huge, 1), std::length_error);
  EXPECT_EQ(vector, (SmallVector<std::uint64_t>{7, 7, 7}));
}

}  // namespace
}  // namespace headrace
