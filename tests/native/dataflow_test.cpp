// Plans, refusals, barriers, stamps and the size of the state, in graphs of several stages.

#include <atomic>
#include <chrono>
#include <future>
#include <headrace/headrace.hpp>
#include <semaphore>
#include <thread>

#include "headrace/pattern/graph_plan.hpp"
#include "support.hpp"

namespace dataflow {

/// A number that counts its living copies, as a tuple and as a key.
struct Counted {
  static inline std::atomic<std::int64_t> alive{0};
  static inline std::atomic<std::int64_t> peak{0};

  explicit Counted(std::int64_t number) : number(number) {
    if (const std::int64_t now = ++alive; now > peak) peak = now;
  }
  Counted(const Counted& other) : Counted(other.number) {}
  Counted& operator=(const Counted&) = default;
  ~Counted() { --alive; }
  bool operator==(const Counted&) const = default;

  std::int64_t number;
};

}  // namespace dataflow

template <>
struct std::hash<dataflow::Counted> {
  std::size_t operator()(const dataflow::Counted& key) const noexcept {
    return static_cast<std::size_t>(key.number);
  }
};

namespace dataflow {

using headrace::Between;
using headrace::SameWindow;
using headrace::Sender;
using support::contains;
using Numbers = headrace::Stream<Counted>;

Numbers untimed(auto send) { return headrace::source(send); }
Numbers untimed() {
  return untimed([](Sender<Counted>&) {});
}

Numbers timed(const Numbers& numbers) { return numbers.event_time(&Counted::number); }
auto keyed(const Numbers& numbers) { return numbers.key_by(std::identity{}); }
Counted left_one(const Counted& left, const Counted& /*right*/) { return left; }

/// Each key once, if it had a window.
template <class Windowed>
Numbers keys_of(const Windowed& windows) {
  return windows.incremental([](int& rows, const Counted&) { ++rows; }).map([](const auto& result) {
    return result.key;
  });
}

Numbers through_state(const Numbers& numbers) {
  return keyed(numbers).process(
      [](int& /*state*/, const Counted& number, Sender<Counted>& out) { out.send(number); });
}

Numbers joined(const Numbers& left, const Numbers& right) {
  return keyed(left).join(keyed(right), Between{-3, 3}, &left_one);
}

/// Each number once, by way of every kind of stage.
Numbers diamond(const Numbers& source) {
  const Numbers numbers = timed(source);
  const Numbers none =
      keys_of(keyed(numbers).time_windows(10)).filter([](const Counted&) { return false; });
  return joined(through_state(numbers), none.merge(numbers));
}

std::string refusal_of(const Numbers& numbers) {
  return support::message_of<std::invalid_argument>([&] { return numbers.plan(); });
}

TEST(GraphPlan, SeqPutsAWholeDiamondOnOneThread) {
  const std::string plan = diamond(untimed()).parallelism(4).pattern("seq").workers(3).plan();
  EXPECT_EQ(std::ranges::count(plan, '\n'), 1) << plan;
  for (const char* node : {"split", "state.worker", "window.worker", "merge", "join.worker"}) {
    EXPECT_TRUE(contains(plan, node));
  }
}

TEST(GraphPlan, WorkersSetsEachKeyedStageThatHasNoParallelismOfItsOwn) {
  const Numbers first = through_state(untimed().filter(&Counted::number).parallelism(2));
  EXPECT_EQ(through_state(first.named("first").parallelism(1)).workers(3).plan(),
            "0: source + filter.emitter -> 1, 2\n"
            "1: filter.worker0 -> 3\n"
            "2: filter.worker1 -> 3\n"
            "3: first.worker + state.emitter -> 4, 5, 6\n"
            "4: state.worker0 -> 7\n"
            "5: state.worker1 -> 7\n"
            "6: state.worker2 -> 7\n"
            "7: sink\n");
}

TEST(GraphPlan, ARefusalNamesTheStageAndTheReason) {
  const Numbers numbers = timed(untimed());
  const auto expect = [](const Numbers& bad, const std::string& stage, const char* reason) {
    EXPECT_TRUE(contains(refusal_of(bad), "stage \"" + stage + "\": "));
    EXPECT_TRUE(contains(refusal_of(bad), reason));
  };
  expect(joined(numbers, untimed().named("clicks")), "join", "\"clicks\" have none");
  expect(timed(through_state(untimed())), "event_time", "workers of stage \"state\"");
  expect(timed(numbers), "event_time2", "already");
  expect(joined(numbers, keys_of(keyed(numbers).count_windows(2).partial())), "join", "partial()");
  expect(keyed(numbers).join(keyed(numbers), Between{1, 0}, &left_one), "join", "upper bound is 0");
  expect(through_state(numbers).parallelism(0), "state", "parallelism is 0");
  expect(untimed().parallelism(2), "source", "sources()");
  const Numbers windows = keys_of(keyed(numbers).time_windows(5));
  expect(keys_of(keyed(windows).time_windows(0)), "window2", "length is 0");
  expect(keys_of(keyed(windows).session_windows(5)).pattern("win_farm"), "window2", "session");
  EXPECT_THROW(static_cast<void>(through_state(numbers.workers(2))), std::invalid_argument);
  EXPECT_THROW(static_cast<void>(keyed(numbers).time_windows(5).lateness(1)),
               std::invalid_argument);
  EXPECT_THROW(static_cast<void>(numbers.named("a + b")), std::invalid_argument);
}

TEST(GraphPlan, KnowsWhichStageSeesAnUnspecifiedOrder) {
  using namespace headrace::detail;
  const auto unordered = [](const Numbers& numbers) {
    return GraphPlan(recipe_of(numbers).ends, {}).unordered_stage();
  };
  EXPECT_EQ(unordered(diamond(untimed())), "");
  EXPECT_EQ(unordered(through_state(through_state(untimed()))), "state2");
  EXPECT_EQ(unordered(through_state(untimed().merge(untimed()))), "state");
}

/// What a trial's sink sees.
struct Rounds {
  std::binary_semaphore drained{0};
  std::vector<int> results{0};  // before each barrier, and before the end
  int unstamped = 0;
};

/// Sends three rounds of 25 numbers, each with a stamp.
struct RoundSource final : headrace::detail::Node {
  explicit RoundSource(Rounds& rounds) : rounds(rounds) {}

  void generate() override {
    for (std::int64_t first = 0; first < 75; first += 25) {
      std::vector<Counted> numbers;
      std::vector<headrace::detail::Stamp> stamps;
      for (std::int64_t number = first; number < first + 25; ++number) {
        numbers.emplace_back(number);
        stamps.push_back({.due = number + 1, .sent = number + 1});
      }
      headrace::detail::Batch batch{.stamps = stamps.data()};
      batch.set_tuples(numbers.data(), numbers.size());
      out().send(batch);
      out().barrier();
      rounds.drained.acquire();
    }
  }

  Rounds& rounds;
};

struct RoundSink final : headrace::detail::Node {
  RoundSink(Rounds& rounds, std::int64_t (*cause_of)(std::int64_t))
      : rounds(rounds), cause_of(cause_of) {}

  void process(const headrace::detail::Batch& batch) override {
    for (std::size_t row = 0; row < batch.size; ++row) {
      ++rounds.results.back();
      const auto stamp = batch.stamp_at(row);
      rounds.unstamped += stamp ? 0 : 1;
      EXPECT_TRUE(!stamp || stamp.due - 1 == cause_of(batch.tuples_as<Counted>()[row].number));
    }
  }

  void on_barrier() override {
    rounds.results.push_back(0);
    rounds.drained.release();
  }

  Rounds& rounds;
  std::int64_t (*cause_of)(std::int64_t);
};

void expect_rounds(Numbers (*graph)(const Numbers&), std::int64_t (*cause_of)(std::int64_t),
                   const std::vector<int>& results) {
  using namespace headrace::detail;
  for (const char* pattern : {"seq", "key_farm"}) {
    for (const bool chain : {true, false}) {
      Rounds rounds;
      const Numbers numbers = graph(stream_from<Counted>(source_stage(
          1, [&](auto, auto) { return std::make_unique<RoundSource>(rounds); }, sizeof(Counted))));
      const StagePtr sink = sink_stage(recipe_of(numbers).ends.front(), [&] {
        return std::make_unique<RoundSink>(rounds, cause_of);
      });
      std::atomic<std::uint64_t> late_rows{0};
      const GraphPlan plan({sink}, {.pattern = {.pattern = pattern, .workers = 3, .chain = chain},
                                    .run = recipe_of(numbers).run,
                                    .late_rows = &late_rows});
      plan.start().join();
      EXPECT_EQ(rounds.results, results) << plan.plan().describe();
      EXPECT_EQ(rounds.unstamped, results.back());
    }
  }
}

TEST(Barriers, DrainADiamondWhoseResultsHaveTheirTuplesStamps) {
  expect_rounds(diamond, [](std::int64_t number) { return number; }, {25, 25, 25, 0});
}

TEST(Barriers, DrainAWindowAfterAWindowWhoseResultsHaveTheStampsThatClosedThem) {
  const auto twice = [](const Numbers& source) {
    return keys_of(keyed(keys_of(keyed(timed(source)).time_windows(5))).time_windows(10));
  };
  expect_rounds(twice, [](std::int64_t number) { return number / 10 * 10 + 10; }, {20, 20, 30, 5});
}

constexpr std::int64_t kLongStream = 150'000;

/// Every number is a new key, at a new time.
void send_long_stream(Sender<Counted>& out) {
  for (std::int64_t number = 0; number < kLongStream; ++number) out.send(Counted(number));
}

/// Returns the most tuples and keys that were alive at once.
std::int64_t peak_of(const Numbers& numbers, std::int64_t expected_results) {
  Counted::peak = 0;
  std::int64_t results = 0;
  numbers.workers(2).batch(256).capacity(2).run([&](const Counted&) { ++results; });
  EXPECT_EQ(results, expected_results);
  EXPECT_EQ(Counted::alive, 0);
  return Counted::peak;
}

TEST(State, WindowsSessionsAndJoinsForgetTheirKeys) {
  const Numbers numbers = timed(untimed(send_long_stream));
  const Numbers sessions =
      keys_of(keyed(keys_of(keyed(numbers).time_windows(100))).session_windows(100));
  const Numbers pairs = keyed(sessions)
                            .join(keyed(numbers), SameWindow{400, 200}, &left_one)
                            .map([](const auto& result) { return result.key; });
  // A key's session ends in the next hundred, which shares two windows with it, or else one.
  EXPECT_LT(peak_of(pairs, kLongStream * 3 / 2), kLongStream / 3);
}

TEST(State, AJoinKeepsLittleWhileAFilterLeavesOneInputIdle) {
  const Numbers busy = timed(untimed(send_long_stream));
  const Numbers idle = busy.filter([](const Counted& each) { return each.number == 7; });
  EXPECT_LT(peak_of(joined(busy, idle), 1), kLongStream / 10);
}

TEST(State, ASourceWaitsRatherThanRunFarAheadOfASlowOrIdlePartner) {
  constexpr std::int64_t kStep = 10'000;
  for (const bool is_idle : {false, true}) {
    std::atomic<std::int64_t> sent{0};
    const Numbers fast = timed(untimed([&](Sender<Counted>& out) {
      for (sent = 0; sent < kLongStream; ++sent) out.send(Counted(sent));
    }));
    // It takes a step only when the other stands still.
    const Numbers slow = timed(untimed([&](Sender<Counted>& out) {
      for (std::int64_t time = 0; time < kLongStream; time += kStep) {
        for (std::int64_t seen = -1; seen != sent;) {
          seen = sent;
          std::this_thread::sleep_for(std::chrono::milliseconds(15));
        }
        is_idle ? out.advance_to(time) : out.send(Counted(time));
        out.flush();
      }
    }));
    // A join keeps a tuple and a key for each row. A stall of the machine can end the wait.
    const auto is_small = [&] {
      return peak_of(joined(slow, fast), is_idle ? 0 : kLongStream / kStep) < kLongStream * 2 / 3;
    };
    EXPECT_TRUE(is_small() || is_small() || is_small());
  }
}

TEST(State, ASourceThatWaitsForItsPartnerStopsNothing) {
  std::promise<void> all_sent;
  const Numbers early = timed(untimed([&](Sender<Counted>& out) {
    send_long_stream(out);
    all_sent.set_value();
  }));
  const Numbers blocked = timed(untimed([&](Sender<Counted>& out) {
    all_sent.get_future().wait();
    out.send(Counted(5));
  }));
  peak_of(joined(early, blocked), 1);
}

TEST(Dataflow, AnExceptionInAJoinEndsAnEndlessRunAndFreesEveryTuple) {
  const Numbers endless = timed(untimed([](Sender<Counted>& out) {
    for (std::int64_t number = 0;; ++number) out.send(Counted(number));
  }));
  Counted (*const fail)(const Counted&, const Counted&) = [](const Counted& left, const Counted&) {
    if (left.number == 3000) throw std::domain_error("enough");
    return left;
  };
  const Numbers pairs = keyed(endless).join(keyed(through_state(endless)), fail);
  for (const char* pattern : {"seq", "key_farm", "late_merge"}) {
    EXPECT_THROW(peak_of(pairs.pattern(pattern), 0), std::domain_error);
    EXPECT_EQ(Counted::alive, 0);
  }
}

}  // namespace dataflow
