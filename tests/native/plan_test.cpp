#include <algorithm>
#include <headrace/headrace.hpp>

#include "support.hpp"

namespace {

using support::contains;
using support::message_of;

auto stream(std::size_t sources = 1) {
  return headrace::sources(sources, [](headrace::Sender<int>&, std::size_t) {});
}

template <class Stream>
auto job_on(const Stream& tuples) {
  const auto count = [](std::span<const int> rows) { return static_cast<int>(rows.size()); };
  return tuples.key_by([](int tuple) { return tuple; }).count_windows(8, 2).two_stage(count, count);
}

auto job(const std::string& pattern) { return job_on(stream()).pattern(pattern); }

std::ptrdiff_t threads_of(const std::string& plan) { return std::ranges::count(plan, '\n'); }

TEST(Plan, ChainingLeavesLightNodesNoThreadOfTheirOwn) {
  EXPECT_EQ(job("seq").plan(), "0: source + worker + sink\n");
  EXPECT_EQ(job("key_farm").plan(), "0: source + emitter -> 1\n1: worker + collector + sink\n");
  EXPECT_EQ(job("win_farm").workers(2).plan(),
            "0: source + emitter -> 1, 2\n"
            "1: worker0 -> 3\n"
            "2: worker1 -> 3\n"
            "3: collector + sink\n");
}

TEST(Plan, WithoutChainingAFarmHasFourThreadsBesideItsWorkers) {
  EXPECT_EQ(threads_of(job("win_farm").workers(60).chain(false).plan()), 64);
  EXPECT_EQ(threads_of(job("seq").chain(false).plan()), 3);
  const auto filtered = job_on(stream().filter([](int) { return true; })).workers(19);
  EXPECT_EQ(threads_of(filtered.chain(false).plan()), 24);
  EXPECT_EQ(threads_of(filtered.plan()), 21);
}

TEST(Plan, WorkersSetsTheHeavyStage) {
  EXPECT_TRUE(contains(job("pane_farm").workers(3).plan(), "window2"));
  EXPECT_TRUE(contains(job("win_mapreduce").workers(3).plan(), "map2"));
  EXPECT_TRUE(contains(message_of<std::invalid_argument>(
                           [] { return job("pane_farm").workers(3).second_workers(2).plan(); }),
                       "second_workers"));
}

TEST(Plan, LevelOneFusesTheNodesBetweenTwoStages) {
  const auto panes = job("pane_farm").chain(false).fusion(1);
  EXPECT_EQ(panes.plan(), "0: source -> 1\n1: pane + window -> 2\n2: sink\n");
  EXPECT_TRUE(contains(panes.second_workers(2).plan(), "1: pane + window_emitter -> 2, 3\n"));
  EXPECT_TRUE(contains(panes.first_workers(2).plan(), ": pane_collector + window ->"));
  EXPECT_TRUE(contains(panes.first_workers(2).second_workers(2).plan(),
                       ": pane_collector + window_emitter ->"));
}

TEST(Plan, LevelTwoMakesTwoParallelStagesAnAllToAll) {
  EXPECT_EQ(job("win_mapreduce").first_workers(2).second_workers(3).fusion(2).chain(false).plan(),
            "0: source -> 1\n"
            "1: map_emitter -> 2, 3\n"
            "2: map0 + reduce_emitter -> 4, 5, 6\n"
            "3: map1 + reduce_emitter -> 4, 5, 6\n"
            "4: map_collector + reduce0 -> 7\n"
            "5: map_collector + reduce1 -> 7\n"
            "6: map_collector + reduce2 -> 7\n"
            "7: reduce_collector -> 8\n"
            "8: sink\n");
}

TEST(Plan, EachLevelOfANestingSavesItsThreads) {
  for (const std::string pattern : {"win_farm.pane_farm", "win_farm.win_mapreduce",
                                    "key_farm.pane_farm", "key_farm.win_mapreduce"}) {
    const auto nested = job(pattern).workers(10).first_workers(2).second_workers(3).chain(false);
    for (int outer = 0; outer <= 2; ++outer) {
      for (int inner = 0; inner <= 2; ++inner) {
        // A replica has five workers, two emitters and two collectors; each level takes one away.
        EXPECT_EQ(threads_of(nested.fusion(outer).inner_fusion(inner).plan()),
                  4 + 10 * (9 - outer - inner));
      }
    }
    EXPECT_FALSE(contains(nested.fusion(1).inner_fusion(2).plan(), "window_collector"));
    EXPECT_TRUE(contains(nested.fusion(2).plan(), "1: emitter + worker0."));
  }
}

TEST(Plan, EachOfSeveralSourcesHasItsOwnEmitter) {
  EXPECT_EQ(job_on(stream(2)).workers(2).plan(),
            "0: source0 + emitter -> 2, 3\n"
            "1: source1 + emitter -> 2, 3\n"
            "2: worker0 -> 4\n"
            "3: worker1 -> 4\n"
            "4: collector + sink\n");
  EXPECT_TRUE(
      contains(job_on(stream(2)).workers(2).chain(false).plan(), "1: source1 + emitter -> 2, 3"));
}

TEST(Plan, ABadOptionIsNamedWithItsChoices) {
  const auto refusal = [](const auto& bad) {
    return message_of<std::invalid_argument>([&] { return bad.plan(); });
  };
  EXPECT_TRUE(contains(refusal(job("keyfarm")), "key_farm, seq"));
  EXPECT_TRUE(contains(refusal(job("seq").wait("nap")), "adaptive"));
  EXPECT_TRUE(contains(refusal(job("seq").allocator("arena")), "slab"));
  EXPECT_TRUE(contains(refusal(job("seq").ownership("mine")), "wrapper"));
  EXPECT_TRUE(contains(refusal(job("key_farm").workers(0)), "workers is 0"));
  EXPECT_TRUE(contains(refusal(job("seq").batch(0)), "batch is 0"));
  EXPECT_TRUE(contains(refusal(job("seq").cpus({100'000})), "cpus"));
  EXPECT_TRUE(contains(refusal(job("seq").evaluation("incremental")), "whole windows"));
  const auto size = [](std::span<const int> rows) { return rows.size(); };
  EXPECT_TRUE(contains(refusal(stream().count_windows(0).whole(size)), "length is 0"));
  EXPECT_TRUE(
      contains(refusal(stream().count_windows(4).whole(size).pattern("pane_farm")), "split"));
  EXPECT_TRUE(contains(refusal(stream(2).count_windows(4).whole(size)), "key_by"));
}

}  // namespace
