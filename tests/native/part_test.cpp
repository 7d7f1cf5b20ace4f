#include "headrace/part.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

#include "headrace/channel/doorbell.hpp"
#include "headrace/memory/allocator.hpp"

namespace headrace::detail {
namespace {

TEST(Parts, EveryBuiltInWaitPolicyPassesTheCheckOfUsersFiles) {
  for (const WaitPart& part : wait_policies().built_in()) {
    EXPECT_EQ(check_conformance(part, KeyValues(part), [](const auto&) {}), "") << part.name;
  }
}

TEST(Parts, EveryBuiltInAllocatorPassesTheCheckOfUsersFiles) {
  for (const AllocatorPart& part : allocator_parts().built_in()) {
    EXPECT_EQ(check_conformance(part, KeyValues(part), [](const auto&) {}), "") << part.name;
  }
}

TEST(Parts, AKeyHasItsDefaultUnlessItIsGivenAndATimeIsGivenInSeconds) {
  const KeyValues keys(wait_policies().find("backoff3"),
                       {{"backoff3.nap", 0.002}, {"backoff2.polls", 7}});
  EXPECT_EQ(keys.time("nap"), 2 * kMillisecond);
  EXPECT_EQ(keys.count("polls"), 64);
}

TEST(Parts, AKeyOutOfRangeOfAnotherTypeOrNeverDeclaredIsRefused) {
  const WaitPart& part = wait_policies().find("backoff3");
  for (const KeyValue& bad : {KeyValue(-1), KeyValue(1.5), KeyValue(true), KeyValue("many")}) {
    EXPECT_THROW(KeyValues(part, {{"backoff3.polls", bad}}), std::invalid_argument);
  }
  EXPECT_THROW(static_cast<void>(KeyValues(part).count("nap")), std::invalid_argument);
  EXPECT_THROW(static_cast<void>(KeyValues(part).count("pols")), std::invalid_argument);
}

TEST(Parts, AFileThatIsNotLoadedCanBePlannedWithButNotMade) {
  EXPECT_EQ(wait_policies().find("mine.cpp").make, nullptr);
  EXPECT_THROW(make_wait_policy("mine.cpp", {}), std::invalid_argument);
}

}  // namespace
}  // namespace headrace::detail
