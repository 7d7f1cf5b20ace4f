// What is particular to late_merge. The property tests hold it to the definition of a window.

#include <atomic>
#include <headrace/headrace.hpp>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "support.hpp"

namespace late_merge {

using headrace::Sender;
using support::contains;
using support::message_of;

struct Sale {
  std::int64_t time;
  std::int64_t shop;
  double price;
};

using Sales = std::vector<Sale>;
using Sums = std::map<std::pair<std::int64_t, std::int64_t>, double>;  // by shop and start

constexpr auto kTimeOf = [](const Sale& sale) { return sale.time; };
constexpr auto kShopOf = [](const Sale& sale) { return sale.shop; };
constexpr auto kIsPaid = [](const Sale& sale) { return sale.price > 0; };

/// Counts its calls.
struct Doubled {
  Sale operator()(Sale sale) const {
    ++*calls;
    sale.price *= 2;
    return sale;
  }

  std::atomic<int>* calls;
};

headrace::Stream<Sale> stream_of(const std::vector<Sales>& sources) {
  return headrace::sources(sources.size(), [&sources](Sender<Sale>& out, std::size_t index) {
    for (const Sale& sale : sources[index]) out.send(sale);
  });
}

template <class Tuples>
headrace::Job<std::int64_t, double> sums_of(const Tuples& sales, std::int64_t length,
                                            std::int64_t slide, std::int64_t lateness = 0) {
  return sales.key_by(kShopOf)
      .time_windows(kTimeOf, length, slide)
      .lateness(lateness)
      .aggregate([](double& sum, const Sale& sale) { sum += sale.price; },
                 [](double& sum, double more) { sum += more; });
}

std::pair<Sums, std::uint64_t> results_of(const headrace::Job<std::int64_t, double>& job) {
  Sums sums;
  const auto take = [&](const auto& result) {
    EXPECT_TRUE(sums.insert({{result.key, result.start}, result.value}).second);
  };
  const std::uint64_t late = job.run(take).late_tuples;
  return {sums, late};
}

/// Shops are dense, far apart, or ever new.
std::vector<Sales> draw_sales(support::Dice& dice, std::size_t sources, double unit) {
  const std::int64_t spacing = dice.of({1, 1024});
  const std::int64_t turnover = dice.of({0, 1});
  const std::int64_t disorder = dice.of({0, 6, 80});
  std::vector<Sales> all(sources);
  for (std::int64_t time = -500; time < 1500; time += dice.between(0, 2)) {
    all.begin()[dice.between(0, std::ssize(all) - 1)].push_back(
        {time - dice.between(0, disorder), spacing * ((turnover * time) + dice.between(0, 40)),
         static_cast<double>(dice.between(-20, 99)) * unit});
  }
  return all;
}

TEST(LateMerge, OnePassAfterAFilterAndAMapGivesWhatSeqGives) {
  for (int seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    support::Dice dice(seed);
    const auto sources = draw_sales(dice, dice.of<std::size_t>({1, 2, 5}), 1);
    std::atomic<int> calls{0};
    const std::int64_t length = dice.between(1, 300);
    const auto job = sums_of(stream_of(sources).filter(kIsPaid).map(Doubled{&calls}), length,
                             dice.between(1 + (length / 20), dice.of({length, 2 * length})),
                             dice.of({0, 5, 40}));
    const auto expected = results_of(job.pattern("seq"));
    const int calls_of_seq = calls.exchange(0);
    EXPECT_FALSE(expected.first.empty());
    EXPECT_EQ(results_of(job.pattern("late_merge").batch(dice.of<std::size_t>({1, 7, 1024}))),
              expected);
    EXPECT_EQ(calls, calls_of_seq);
  }
}

TEST(LateMerge, SumsOfFractionsRepeatToTheLastBit) {
  support::Dice dice(1);
  const auto sources = draw_sales(dice, 7, 0.1);
  const auto job = sums_of(stream_of(sources), 600, 300, 80).pattern("late_merge").batch(3);
  const auto first = results_of(job);
  for (int run = 0; run < 10; ++run) EXPECT_EQ(results_of(job), first);
}

TEST(LateMerge, AMapThatAnotherStageUsesTooIsComputedOnce) {
  const std::vector<Sales> sources{{{1, 7, 1}, {2, 7, 2}}, {{3, 7, 4}}};
  std::atomic<int> calls{0};
  const auto doubled = stream_of(sources).map(Doubled{&calls});
  double in_window = 0;
  double in_all = 0;
  together(sums_of(doubled, 10, 10).to([&](const auto& result) { in_window += result.value; }),
           doubled.to([&](const Sale& sale) { in_all += sale.price; }))
      .pattern("late_merge")
      .run();
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(in_window, 14);
  EXPECT_EQ(in_all, 14);
}

TEST(LateMerge, AMappedStreamForgetsItsMapWhenItIsGivenAnotherValue) {
  const std::vector<Sales> sources{{{1, 7, 1}, {2, 7, -2}}};
  std::atomic<int> calls{0};
  auto sales = stream_of(sources).map(Doubled{&calls});
  sales = sales.filter(kIsPaid);
  EXPECT_EQ(results_of(sums_of(sales, 10, 10).pattern("late_merge")).first, (Sums{{{7, 0}, 2}}));
}

TEST(LateMerge, WithCopiesOfTheSinkItHasNoThreadButItsSources) {
  support::Dice dice(2);
  const auto sources = draw_sales(dice, 3, 1);
  const auto job = sums_of(stream_of(sources), 50, 50, 80);
  std::mutex mutex;
  Sums sums;
  const auto sink = [&, own = std::optional<std::thread::id>()](const auto& result) mutable {
    EXPECT_EQ(own.value_or(std::this_thread::get_id()), std::this_thread::get_id());
    own = std::this_thread::get_id();
    const std::scoped_lock lock(mutex);
    sums[{result.key, result.start}] += result.value;
  };
  const Sums expected = results_of(job).first;
  EXPECT_EQ(job.to_copies_of(sink).pattern("late_merge").plan(),
            "0: source0 + late_merge + sink\n"
            "1: source1 + late_merge + sink\n"
            "2: source2 + late_merge + sink\n");
  EXPECT_TRUE(contains(job.to_copies_of(sink).workers(2).plan(), "4: worker1 + sink\n"));
  for (const char* pattern : {"late_merge", "key_farm"}) {
    sums.clear();
    job.to_copies_of(sink).pattern(pattern).workers(2).run();
    EXPECT_EQ(sums, expected);
  }
}

TEST(LateMerge, AnExceptionWhileSlicesAreMergedEndsAnEndlessRun) {
  const auto endless = headrace::sources(4, [](Sender<Sale>& out, std::size_t /*index*/) {
    for (std::int64_t time = 0;; ++time) out.send({time, time % 5, 1});
  });
  const auto graph = sums_of(endless, 100, 100).to_copies_of([](const auto& result) {
    if (result.start == 5000) throw std::domain_error("enough");
  });
  EXPECT_THROW(graph.pattern("late_merge").run(), std::domain_error);
}

TEST(LateMerge, RefusesWhatCannotBeMerged) {
  const auto keyed = stream_of({{}}).key_by(kShopOf);
  const auto size = [](std::span<const Sale> sales) { return sales.size(); };
  const auto refusal = [](const auto& job) {
    return message_of<std::invalid_argument>([&] { return job.pattern("late_merge").plan(); });
  };
  EXPECT_TRUE(contains(refusal(keyed.time_windows(kTimeOf, 5).whole(size)), "cannot be split"));
  EXPECT_TRUE(contains(refusal(keyed.session_windows(kTimeOf, 5).whole(size)), "session"));
}

}  // namespace late_merge
