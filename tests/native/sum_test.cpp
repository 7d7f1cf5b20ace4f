#include "sum/sum.hpp"

#include <cmath>
#include <limits>

#include "headrace/graph/stage_nodes.hpp"
#include "headrace/pattern/aggregate_function.hpp"
#include "headrace/pattern/builtin_several.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

using support::contains;

Settings small_trial(Keys keys = {}) {
  keys.insert({{"keys", 5}, {"tuples", 20'000}, {"window.length", 100}, {"window.slide", 10}});
  return Settings(keys);
}

/// Tampers with the results, just behind the window operator.
class Saboteur final : public Node {
 public:
  using Act = std::function<void(Output&, const Batch&)>;
  explicit Saboteur(Act act) : act_(std::move(act)) {}
  void process(const Batch& batch) override { act_(out(), batch); }

 private:
  Act act_;
};

std::string failure_with(const std::function<NodePtr()>& tamper) {
  const Settings settings = small_trial();
  Query query = sum_query(settings);
  query.function.single = [&, honest = query.function.single](const WindowTask& task) {
    return combine(honest(task), tamper());
  };
  return failure_of(run_and_check_sum(query, settings, {}));
}

TEST(SumTrial, AnAggregateThatIsOffByAMillionthFailsIt) {
  EXPECT_EQ(failure_with([] { return make_map<Cell>([](Cell cell) { return cell; }); }), "");
  EXPECT_TRUE(contains(failure_with([] {
                         return make_map<Cell>(
                             [](Cell cell) { return Cell(cell.real() * 1.000001); });
                       }),
                       "sum is"));
}

TEST(SumTrial, AnAggregateThatBreaksOnlyNearTheEndFailsIt) {
  const auto breaks_late = [seen = 0](Cell cell) mutable {
    return ++seen > 1950 ? Cell(0.0) : cell;
  };
  EXPECT_TRUE(contains(failure_with([&] { return make_map<Cell>(breaks_late); }), "sum is 0"));
}

TEST(SumTrial, OneSessionWithAWrongStartOrAWrongLastAggregateFailsIt) {
  using Result = Session<SeveralCells>;
  const auto failure_of_sessions = [](const std::function<void(Result&)>& spoil) {
    const Settings settings(Keys{{"keys", 5},
                                 {"tuples", 20'000},
                                 {"window.gap", 8000},
                                 {"aggregate", std::string("min,last")}});
    Query query = sum_query(settings);
    query.function.single = finished_by<Result>(query.function.single, [&](Result result) {
      spoil(result);
      return result;
    });
    return failure_of(run_and_check_sum(query, settings, {}));
  };
  EXPECT_EQ(failure_of_sessions([](Result& /*result*/) {}), "");
  EXPECT_TRUE(contains(failure_of_sessions([seen = 0](Result& result) mutable {
                         if (++seen == 100) --result.start;
                       }),
                       "not those of the reference"));
  EXPECT_TRUE(contains(
      failure_of_sessions([](Result& result) { result.value[1] = result.value[0]; }), "last is"));
}

TEST(SumTrial, OneLostOrOneRepeatedWindowFailsIt) {
  const auto once = [](const Saboteur::Act& act) {
    return failure_with([&] {
      return std::make_unique<Saboteur>([&, done = false](Output& out, const Batch& batch) mutable {
        if (batch.size < 2 || std::exchange(done, true)) {
          out.send(batch);
        } else {
          act(out, batch);
        }
      });
    });
  };
  const auto loses = [](Output& out, const Batch& batch) {
    out.send(batch.slice(1, batch.size - 1));
  };
  EXPECT_TRUE(contains(once(loses), "windows came out"));
  EXPECT_TRUE(contains(once([&](Output& out, const Batch& batch) {
                         loses(out, batch);
                         out.send(batch.slice(1, 1));
                       }),
                       "not those of the reference"));
}

TEST(SumTrial, CheckingNothingIsNotVerified) {
  const std::vector<double> values(99, 1.0);
  Columns columns;
  columns.set("values", std::as_bytes(std::span(values)));
  const Settings settings(Keys{{"window.length", 100}});
  EXPECT_TRUE(contains(failure_of(run_sum(settings, columns)), "no window"));
}

TEST(SumTrial, APacedSourceSendsItsRateAndMeasuresFromTheDueTime) {
  const Report report = run_sum(Settings(Keys{{"keys", 3},
                                              {"window.length", 10},
                                              {"window.slide", 5},
                                              {"rate", 20'000},
                                              {"tuples", 2000}}),
                                {});
  EXPECT_EQ(failure_of(report), "");
  EXPECT_EQ(column<std::int64_t>(report, "tuples_in"), 2000);
  EXPECT_GE(column<double>(report, "wall_s"), 0.1);
  EXPECT_EQ(column<std::int64_t>(report, "latency_samples"),
            column<std::int64_t>(report, "results_out"));
  EXPECT_GE(column<double>(report, "latency_p50_us"), column<double>(report, "transit_p50_us"));
}

TEST(SumTrial, AStallCountsAgainstEveryTupleThatItDelays) {
  const Settings settings = small_trial({{"pattern", "seq"}, {"rate", 100'000}});
  Query query = sum_query(settings);
  query.labeller = [] {
    return make_map<double>([seen = 0](double value) mutable {
      if (++seen == 500) usleep(150'000);
      return value;
    });
  };
  const Report report = run_and_check_sum(query, settings, {});
  // Three quarters of the tuples were due during the stall, and the median one a third into it.
  EXPECT_GT(column<double>(report, "latency_p50_us"), 40'000);
  EXPECT_GT(column<double>(report, "source_lag_p99_us"), 100'000);
}

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Input {
  explicit Input(support::Dice& dice) {
    const double offset = dice.of({0.0, 2e9});
    const int special_one_in = dice.of({3, 50, 100'000});
    Position time = dice.between(-500, 500);
    for (std::int64_t row = dice.between(1, 600); row > 0; --row) {
      keys.push_back(static_cast<KeyId>(dice.between(0, key_count - 1)));
      times.push_back((time += dice.between(0, 3)) - dice.between(0, 8));
      values.push_back(dice.one_in(special_one_in)
                           ? dice.of({kNaN, kNaN, kNaN, kInfinity, -kInfinity, 4e18})
                           : offset + static_cast<double>(dice.between(-1000, 1000)) / 8);
    }
    if (!dice.one_in(4)) columns.set("keys", std::as_bytes(std::span(keys)));
    columns.set("times", std::as_bytes(std::span(times)));
    columns.set("values", std::as_bytes(std::span(values)));
  }

  static constexpr std::int64_t key_count = 4;
  std::vector<KeyId> keys;
  std::vector<Position> times;
  std::vector<double> values;
  Columns columns;
};

TEST(SumTrial, EveryAggregateIsVerifiedUnderEveryPatternAndEvaluation) {
  for (int seed = 0; seed < (support::kSanitized ? 150 : 600); ++seed) {
    support::Dice dice(seed);
    const Input input(dice);
    const Keys keys = {{"keys", Input::key_count},
                       {"tuples", 3000},
                       {"aggregate", dice.of({"count", "sum", "mean", "min", "max", "var", "std",
                                              "first", "last", "median"})},
                       {"evaluation", dice.of({"auto", "auto", "incremental", "whole"})},
                       {"pattern", dice.among(support::kPatterns)},
                       {"workers", dice.between(1, 3)},
                       {"fusion", dice.between(0, 2)},
                       {"sources", dice.of({1, 1, 3})},
                       {"batch", dice.of({1, 16, 1024})},
                       {"window.by_time", dice.one_in(2)},
                       {"window.length", dice.between(1, 90)},
                       {"window.slide", dice.between(1, 40)},
                       {"window.lateness", dice.of({0, 4, 50})}};
    const std::string failure = failure_of(run_sum(Settings(keys), input.columns));
    ASSERT_TRUE(failure.empty() || failure.starts_with("no window")) << seed << ": " << failure;
  }
}

}  // namespace
}  // namespace headrace::detail
