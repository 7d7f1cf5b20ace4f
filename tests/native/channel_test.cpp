#include "headrace/channel/channel.hpp"

#include <chrono>
#include <future>
#include <thread>

#include "headrace/platform/clock.hpp"
#include "headrace/platform/topology.hpp"
#include "support.hpp"

namespace headrace::detail {
namespace {

struct Pipe {
  Pipe(const std::string& policy, std::size_t capacity, bool oversubscribed = true)
      : items(make_doorbell(policy, {.oversubscribed = oversubscribed})),
        room(make_doorbell(policy, {.oversubscribed = oversubscribed})),
        channel(capacity, *items, *room) {}

  std::int64_t drain() {
    std::int64_t count = 0;
    for (std::int64_t item = 0; channel.receive(item);) EXPECT_EQ(item, ++count);
    return count;
  }

  std::unique_ptr<Doorbell> items;
  std::unique_ptr<Doorbell> room;
  Channel<std::int64_t> channel;
};

class EveryPolicy : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Channel, EveryPolicy, testing::ValuesIn(wait_policy_names()),
                         [](const auto& policy) { return policy.param; });

TEST_P(EveryPolicy, HoldsExactlyItsCapacity) {
  Pipe pipe(GetParam(), 3);
  for (const std::int64_t item : {1, 2, 3}) EXPECT_TRUE(pipe.channel.try_send(item));
  EXPECT_FALSE(pipe.channel.try_send(4));
  pipe.channel.close();
  EXPECT_EQ(pipe.drain(), 3);
  EXPECT_FALSE(pipe.channel.send(4));
}

TEST_P(EveryPolicy, DeliversEveryItemInOrder) {
  constexpr std::int64_t kItems = 100'000;
  for (const std::size_t capacity : {1, 5, 64}) {
    Pipe pipe(GetParam(), capacity, allowed_cpus().size() == 1 || capacity == 5);
    const std::jthread sender([&] {
      for (std::int64_t item = 1; item <= kItems; ++item) pipe.channel.send(item);
      pipe.channel.close();
    });
    EXPECT_EQ(pipe.drain(), kItems);
  }
}

// Pauses on both sides of the spin limit make an adaptive channel go hot and cold over and over.
TEST_P(EveryPolicy, LosesNoWakeUpWhenTrafficComesInBursts) {
  Pipe requests(GetParam(), 4, allowed_cpus().size() == 1);
  Pipe replies(GetParam(), 4, allowed_cpus().size() == 1);
  const std::jthread echo([&] {
    for (std::int64_t item = 0; requests.channel.receive(item);) replies.channel.send(item);
  });
  support::Dice dice(1);
  for (std::int64_t item = 0; item < 20'000; ++item) {
    const Nanos resume = now() + (dice.one_in(12) ? dice.between(30, 90) * kMicrosecond : 0);
    while (now() < resume) cpu_relax();
    std::int64_t reply = -1;
    requests.channel.send(item);
    replies.channel.receive(reply);
    EXPECT_EQ(reply, item);
  }
  requests.channel.close();
}

TEST_P(EveryPolicy, CloseEndsAReceiverThatIsAboutToSleep) {
  for (int round = 0; round < 10'000; ++round) {
    Pipe pipe(GetParam(), 1);
    auto received = std::async(std::launch::async, [&] { return pipe.drain(); });
    const std::int64_t sent = round % 3;
    for (std::int64_t item = 1; item <= sent; ++item) pipe.channel.send(item);
    pipe.channel.close();
    ASSERT_EQ(received.get(), sent);
  }
}

TEST_P(EveryPolicy, CloseEndsASenderOnAFullChannelAndKeepsWhatWasAccepted) {
  for (int round = 0; round < 10'000; ++round) {
    Pipe pipe(GetParam(), 1);
    auto accepted = std::async(std::launch::async, [&] {
      std::int64_t count = 0;
      while (pipe.channel.send(count + 1)) ++count;
      return count;
    });
    std::int64_t received = 0;
    std::int64_t item = 0;
    while (received < round % 3 && pipe.channel.receive(item)) ++received;
    pipe.channel.close();
    const std::int64_t sent = accepted.get();
    while (pipe.channel.receive(item)) ++received;
    ASSERT_EQ(received, sent);
  }
}

TEST(Channel, SleepingPoliciesSpendNoCoreOnAnEmptyChannel) {
  for (const std::string policy : {"adaptive", "block"}) {
    Pipe pipe(policy, 1024, false);
    auto cpu_time = std::async(std::launch::async, [&] {
      std::int64_t item = 0;
      // Dense traffic first, so that the long wait finds the channel hot.
      while (item < 1000) pipe.channel.receive(item);
      const Nanos start = thread_cpu_time();
      EXPECT_TRUE(pipe.channel.receive(item));
      EXPECT_EQ(item, -1);
      return thread_cpu_time() - start;
    });
    for (std::int64_t item = 1; item <= 1000; ++item) pipe.channel.send(item);
    std::this_thread::sleep_for(std::chrono::seconds(1));
    pipe.channel.send(-1);
    EXPECT_LT(cpu_time.get(), 50 * kMillisecond) << policy;
  }
}

}  // namespace
}  // namespace headrace::detail
