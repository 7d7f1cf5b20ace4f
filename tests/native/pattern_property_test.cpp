// Holds every pattern and option to a naive statement of which rows each window has.

#include "window_cases.hpp"

namespace {

TEST(Patterns, AgreeWithTheDefinitionOfAWindow) {
  const int cases = support::kSanitized ? 300 : 1000;
  for (int seed = 0; seed < cases && !HasFailure(); ++seed) {
    support::Dice dice(seed);
    const window_cases::Case test(dice);
    SCOPED_TRACE("seed " + std::to_string(seed) + ", " + test.description());
    test.check();
  }
}

}  // namespace
