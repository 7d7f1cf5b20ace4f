#include "tokens/tokens.hpp"

#include "headrace/channel/doorbell.hpp"
#include "headrace/platform/topology.hpp"
#include "tokens/chain.hpp"
#include "tokens/ring.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

TEST(Receipt, TellsALostAChangedAndASwappedToken) {
  const auto of = [](std::initializer_list<std::uint64_t> sums) {
    Receipt receipt;
    for (const std::uint64_t sum : sums) receipt.add(sum);
    return receipt;
  };
  const Receipt expected = of({5, 6, 7});
  EXPECT_EQ(of({5, 6, 7}).difference_from(expected, "it"), "");
  EXPECT_EQ(of({5, 7}).difference_from(expected, "it"), "it got 2 tokens, not 3");
  EXPECT_TRUE(support::contains(of({5, 6, 8}).difference_from(expected, "it"), "not sent"));
  EXPECT_TRUE(support::contains(of({6, 5, 7}).difference_from(expected, "it"), "out of order"));
}

TEST(Receipt, OfBatchesIsThatOfEachTokenInTurn) {
  std::uint64_t next = 1;
  Receipt singly;
  Receipt batched;
  for (std::size_t size = 1; size < 100; ++size) {
    std::vector<Token<8>> tokens(size);
    for (Token<8>& token : tokens) singly.add(token.words[0] = next *= 0x9e3779b97f4a7c15);
    Batch batch;
    batch.set_tuples(tokens.data(), size);
    batched.add_all<8>(batch);
    ASSERT_EQ(batched.difference_from(singly, "it"), "") << size;
  }
}

TEST(Receipt, OfWholeLapsIsThatOfEachTokenInTurn) {
  const TokenLap<8> tokens(1);
  for (const std::uint64_t count : {0, 1, 4092, 4093, 4094, 3 * 4093, 20'000}) {
    Receipt receipt;
    for (std::uint64_t token = 0; token < count; ++token) receipt.add(tokens.sum_at(token));
    EXPECT_EQ(tokens.receipt_of(count).difference_from(receipt, "it"), "") << count;
  }
}

TEST(Ring, NeverDeadlocksAtAnyCapacity) {
  support::Dice dice(1);
  for (const std::string& wait : wait_policies().names()) {
    for (const std::int64_t capacity : {1, 2, 3, 4, 7, 16, 33, 130}) {
      const std::int64_t tuples = wait.starts_with("backoff") ? 12 * capacity : 2000;
      const std::int64_t stages = dice.between(1, 6);
      const Report report =
          run_ring(Settings(Keys{{"wait", wait},
                                 {"capacity", capacity},
                                 {"workers", stages},
                                 {"batch", dice.of<std::int64_t>({1, 1, 5})},
                                 {"ownership", dice.of<std::string>({"wrapper", "shared_ptr"})},
                                 {"ring.cycles", dice.of<std::int64_t>({0, 1000})},
                                 {"tuples", tuples}}),
                   {});
      ASSERT_EQ(failure_of(report), "") << wait << " at " << capacity;
      EXPECT_EQ(column<std::int64_t>(report, "results_out"), tuples);
      EXPECT_EQ(column<std::int64_t>(report, "threads"), stages + 1);
    }
  }
}

TEST(Pipeline, ATraceOffersItsTuplesAndCountsThoseItDrops) {
  const Report report =
      run_pipeline(Settings(Keys{{"workers", 2},
                                 {"batch", 1},
                                 {"duration", 0.2},
                                 {"trace.ends", std::vector{0.25, 0.5, 0.75, 1.0}},
                                 {"trace.rates", std::vector{1000.0, 1e11, 0.0, 2000.0}}}),
                   {});
  ASSERT_EQ(failure_of(report), "");
  const auto sent = column<std::int64_t>(report, "tuples_in");
  const auto dropped = column<std::int64_t>(report, "dropped_tuples");
  EXPECT_NEAR(static_cast<double>(sent + dropped), 50 + 5e9 + 100, 1);
  EXPECT_GT(dropped, sent);
  EXPECT_FALSE(column<bool>(report, "kept_up"));
}

TEST(Ring, AManagerRunsBesideTheGraphAndSwitchesASaturatedChannel) {
  if (physical_cores(allowed_cpus()) < 2) GTEST_SKIP() << "needs two cores";
  // One stage with far more work than its source.
  for (const double duration : {0.2, 1.0, 5.0, 20.0}) {
    const Report report = run_ring(Settings(Keys{{"wait", "managed"},
                                                 {"managed.interval", 0.02},
                                                 {"batch", 1},
                                                 {"capacity", 4096},
                                                 {"ring.cycles", 2000},
                                                 {"duration", duration}}),
                                   {});
    ASSERT_EQ(failure_of(report), "");
    ASSERT_EQ(column<std::string>(report, "manager"), "on");
    if (column<std::int64_t>(report, "mode_switches") == 0) continue;
    const Report::Table& decisions = report.details.at("manager_decisions");
    for (const Report::Value& receiver : decisions.at("receiver")) {
      EXPECT_EQ(std::get<std::string>(receiver), "stage0");
    }
    return;
  }
  FAIL() << "no channel was ever switched";
}

}  // namespace
}  // namespace headrace::detail
