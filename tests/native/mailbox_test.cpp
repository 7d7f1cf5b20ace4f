// Graphs in which enough threads each send to several for their receivers to have mailboxes.

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <thread>
#include <tuple>
#include <vector>

#include "headrace/graph/runner.hpp"
#include "support.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kPosters = 9;
constexpr std::array<LaneIndex, 3> kAddressees{0, 1, 2};
constexpr std::size_t kFullPost = 64;

struct Postcard {
  std::size_t poster = 0;
  Position number = 0;
  std::shared_ptr<int> life;
};

void post(Output& out, const Postcard& card, std::size_t copies, std::span<const LaneIndex> lanes) {
  const std::vector<Postcard> cards(copies, card);
  Batch batch;
  batch.set_tuples(cards.data(), cards.size());
  out.multicast(batch, lanes);
}

using Posting = std::function<void(Output&, std::size_t poster)>;

class Poster final : public Node {
 public:
  Poster(Posting posting, std::size_t number) : posting_(std::move(posting)), number_(number) {}

  void generate() override { posting_(out(), number_); }

 private:
  Posting posting_;
  std::size_t number_;
};

class Mailboxes : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void TearDown() override { EXPECT_EQ(life.use_count(), 1) << "tuples were never destroyed"; }

  static Runner start(std::size_t capacity, const Posting& posting,
                      const std::function<NodePtr()>& make_addressee) {
    Plan plan;
    std::vector<NodeId> posters;
    std::vector<NodeId> addressees(kAddressees.size());
    while (posters.size() < kPosters) posters.push_back(plan.add("poster", posters.size()));
    for (NodeId& addressee : addressees) addressee = plan.add("addressee", kPosters);
    plan.pipeline({{posters, posters}, {addressees, addressees}});
    RunOptions options;
    std::tie(options.wait, options.ownership) = GetParam();
    options.batch = kFullPost;
    options.capacity = capacity;
    const auto make = [=](std::size_t recipe) -> NodePtr {
      return recipe < kPosters ? std::make_unique<Poster>(posting, recipe) : make_addressee();
    };
    return {plan, make, options};
  }

  /// Sends full messages to each addressee in turn, without end.
  Posting flood() {
    return [this](Output& out, std::size_t /*poster*/) {
      for (std::size_t turn = 0;; ++turn, ++posted) {
        post(out, {.life = life}, kFullPost, {&kAddressees[turn % kAddressees.size()], 1});
      }
    };
  }

  std::shared_ptr<int> life = std::make_shared<int>();
  std::atomic<std::size_t> posted{0};
};

INSTANTIATE_TEST_SUITE_P(Runner, Mailboxes,
                         testing::Combine(testing::ValuesIn(wait_policies().names()),
                                          testing::Values("wrapper", "shared_ptr", "copy")),
                         [](const auto& each) {
                           return std::get<0>(each.param) + "_" + std::get<1>(each.param);
                         });

constexpr Position kCardsBeforeBarrier = 25;

/// Posters end at different times, so the watermark must leave the earlier ones behind.
Position cards_of(std::size_t poster) { return 40 + 3 * static_cast<Position>(poster); }

class CheckingAddressee final : public Node {
 public:
  CheckingAddressee(std::atomic<std::size_t>& at_barrier, Event& all_at_barrier,
                    std::atomic<std::size_t>& ended)
      : at_barrier_(at_barrier), all_at_barrier_(all_at_barrier), ended_(ended) {}

  void process(const Batch& batch) override {
    const Postcard& card = batch.tuples_as<Postcard>().back();
    EXPECT_EQ(card.number, next_[card.poster]++);
    EXPECT_GE(card.number, watermark_);
  }

  void on_watermark(Position time, Stamp /*stamp*/) override {
    EXPECT_GT(time, std::exchange(watermark_, time));
  }

  void on_barrier() override {
    for (const Position next : next_) EXPECT_EQ(next, kCardsBeforeBarrier);
    EXPECT_EQ(watermark_, kCardsBeforeBarrier);
    if (++at_barrier_ == kAddressees.size()) all_at_barrier_.set();
  }

  void finish() override {
    for (std::size_t poster = 0; poster < kPosters; ++poster) {
      EXPECT_EQ(next_[poster], cards_of(poster));
    }
    EXPECT_GE(watermark_, cards_of(0));
    ++ended_;
  }

 private:
  std::atomic<std::size_t>& at_barrier_;
  Event& all_at_barrier_;
  std::atomic<std::size_t>& ended_;
  std::array<Position, kPosters> next_{};
  Position watermark_ = std::numeric_limits<Position>::min();
};

TEST_P(Mailboxes, KeepEachSendersOrderWatermarkBarrierAndEnd) {
  for (const std::size_t capacity : {1, 5, 64}) {
    std::atomic<std::size_t> at_barrier{0};
    std::atomic<std::size_t> ended{0};
    Event all_at_barrier;
    const auto posting = [&](Output& out, std::size_t poster) {
      support::Dice dice(static_cast<int>(poster));
      for (Position number = 0; number < cards_of(poster); ++number) {
        if (number == kCardsBeforeBarrier) {
          out.barrier();
          out.sleep_until(all_at_barrier);
        }
        post(out, {poster, number, life}, dice.of<std::size_t>({1, 7, kFullPost}), kAddressees);
        out.watermark(number + 1, {});
      }
    };
    start(capacity, posting, [&] {
      return std::make_unique<CheckingAddressee>(at_barrier, all_at_barrier, ended);
    }).join();
    EXPECT_EQ(at_barrier, kAddressees.size());
    EXPECT_EQ(ended, kAddressees.size());
  }
}

class StalledAddressee final : public Node {
 public:
  void process(const Batch& /*batch*/) override { out().sleep_until(now() + 3600 * kSecond); }
};

TEST_P(Mailboxes, HoldACapacityForEachSenderAndFreeItWhenCancelled) {
  constexpr std::size_t kCapacity = 16;
  const bool keeps_rings = std::get<0>(GetParam()) == "managed";
  const std::size_t room = kPosters * kCapacity * (keeps_rings ? kAddressees.size() : 1);
  Runner runner = start(kCapacity, flood(), [] { return std::make_unique<StalledAddressee>(); });
  while (posted < room) std::this_thread::yield();
  EXPECT_FALSE(runner.wait_until(now() + 10 * kMillisecond));
  EXPECT_LE(posted, room + kAddressees.size());
  runner.cancel();
  runner.join();
}

TEST_P(Mailboxes, WakeTheirSleepersWhenANodeFails) {
  const auto posting = [&](Output& out, std::size_t poster) {
    post(out, {.life = life}, 1, kAddressees);
    out.sleep_until(now() + (poster == 0 ? 5 * kMillisecond : 3600 * kSecond));
    throw std::domain_error("broken");
  };
  class Ignoring final : public Node {
    void process(const Batch& /*batch*/) override {}
    void finish() override { ADD_FAILURE() << "a failure was taken for the end"; }
  };
  EXPECT_THROW(start(4, posting, [] { return std::make_unique<Ignoring>(); }).join(),
               std::domain_error);
}

}  // namespace
}  // namespace headrace::detail
