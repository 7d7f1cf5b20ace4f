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

class EveryPolicy : public testing::TestWithParam<std::string> {
 protected:
  /// A back-off sleeps through a millisecond where others are woken.
  static int affordable(int rounds) {
    if (GetParam().starts_with("backoff")) return rounds / 50;
    return support::kSanitized ? rounds / 5 : rounds;
  }
};

INSTANTIATE_TEST_SUITE_P(Channel, EveryPolicy, testing::ValuesIn(wait_policies().names()),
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
  const std::int64_t items = affordable(100'000);
  for (const std::size_t capacity : {1, 5, 64}) {
    Pipe pipe(GetParam(), capacity, allowed_cpus().size() == 1 || capacity == 5);
    const std::jthread sender([&] {
      for (std::int64_t item = 1; item <= items; ++item) pipe.channel.send(item);
      pipe.channel.close();
    });
    EXPECT_EQ(pipe.drain(), items);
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
  for (std::int64_t item = 0; item < affordable(20'000); ++item) {
    const Nanos resume = now() + (dice.one_in(12) ? dice.between(4, 60) * kMicrosecond : 0);
    while (now() < resume) cpu_relax();
    std::int64_t reply = -1;
    requests.channel.send(item);
    replies.channel.receive(reply);
    EXPECT_EQ(reply, item);
  }
  requests.channel.close();
}

TEST_P(EveryPolicy, CloseEndsAReceiverThatIsAboutToSleep) {
  for (int round = 0; round < affordable(10'000); ++round) {
    Pipe pipe(GetParam(), 1);
    auto received = std::async(std::launch::async, [&] { return pipe.drain(); });
    const std::int64_t sent = round % 3;
    for (std::int64_t item = 1; item <= sent; ++item) pipe.channel.send(item);
    pipe.channel.close();
    ASSERT_EQ(received.get(), sent);
  }
}

TEST_P(EveryPolicy, CloseEndsASenderOnAFullChannelAndKeepsWhatWasAccepted) {
  for (int round = 0; round < affordable(10'000); ++round) {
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

// Case C2.
TEST(Channel, SleepingPoliciesSpendNoCoreOnAnEmptyChannel) {
  const auto cpu_time_of_long_wait = [](const std::string& policy) {
    Pipe pipe(policy, 1024, false);
    const std::jthread sender([&] {
      for (std::int64_t item = 1; item <= 1000; ++item) pipe.channel.send(item);
      std::this_thread::sleep_for(std::chrono::seconds(1));
      pipe.channel.send(-1);
    });
    std::int64_t item = 0;
    // Dense traffic first, so that the long wait finds the channel hot.
    while (item < 1000) pipe.channel.receive(item);
    const Nanos start = thread_cpu_time();
    EXPECT_TRUE(pipe.channel.receive(item));
    EXPECT_EQ(item, -1);
    return thread_cpu_time() - start;
  };
  std::vector<std::jthread> waiters;
  for (const std::string& policy : wait_policies().names()) {
    if (policy == "spin") continue;
    waiters.emplace_back(
        [&, policy] { EXPECT_LT(cpu_time_of_long_wait(policy), 50 * kMillisecond) << policy; });
  }
}

// As if its ringer had read the state just before it changed, and the item were slow to show.
TEST(Channel, AWaiterThatGoesColdFindsAnItemThatNobodyRangFor) {
  if (!membarrier_available()) GTEST_SKIP() << "ringers always fence";
  const auto bell = make_doorbell("adaptive", {});
  for (Doorbell::Tally tally = 0; bell->needs_ringing();) bell->ring(tally);
  auto waiter = std::async(std::launch::async, [&] {
    const auto has_shown = [time = now() + kMillisecond] { return now() > time; };
    bell->wait(Condition(has_shown));
  });
  EXPECT_EQ(waiter.wait_for(std::chrono::seconds(60)), std::future_status::ready);
  Doorbell::Tally tally = 0;
  bell->ring(tally);
}

// Each spell ends with every bell blocking, so that only a ring can end a sleep.
TEST(Channel, LosesNoWakeUpWhileItsModeChanges) {
  for (const std::size_t capacity : {1, 100}) {
    Pipe requests("managed", capacity);
    Pipe replies("managed", capacity);
    const std::array bells = {requests.items.get(), requests.room.get(), replies.items.get(),
                              replies.room.get()};
    const std::jthread echo([&] {
      for (std::int64_t item = 0; requests.channel.receive(item);) replies.channel.send(item);
    });
    support::Dice dice(1);
    for (int spell = 0; spell < (support::kSanitized ? 60 : 300); ++spell) {
      const std::jthread manager([&bells, spell] {
        support::Dice own(spell);
        for (int change = 0; change < 20; ++change) own.among(bells)->set_polling(own.one_in(2));
        for (Doorbell* bell : bells) bell->set_polling(false);
      });
      for (int burst = 0; burst < 10; ++burst) {
        const std::int64_t size = dice.between(1, static_cast<std::int64_t>(capacity * 5 / 4 + 1));
        for (std::int64_t item = 0; item < size; ++item) requests.channel.send(item);
        for (std::int64_t item = 0, reply = 0; item < size; ++item) {
          replies.channel.receive(reply);
          EXPECT_EQ(reply, item);
        }
      }
    }
    requests.channel.close();
  }
}

TEST(Channel, ASleeperWakesToPollAndPollsNoMoreOnceBlocking) {
  Pipe pipe("managed", 4);
  std::atomic<int> polls{0};
  std::atomic<bool> done{false};
  const auto counts = [&] {
    ++polls;
    return done.load();
  };
  const std::jthread waiter([&] { pipe.items->wait(Condition(counts)); });
  const auto settles = [&] {
    const int before = polls;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return polls == before;
  };
  while (!settles()) {
  }
  pipe.items->set_polling(true);
  while (polls < 10'000) std::this_thread::yield();
  pipe.items->set_polling(false);
  while (!settles()) {
  }
  EXPECT_FALSE(pipe.items->is_polling());
  done = true;
  pipe.channel.close();
}

}  // namespace
}  // namespace headrace::detail
