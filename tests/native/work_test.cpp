#include <thread>

#include "headrace/platform/topology.hpp"
#include "headrace/platform/work_clock.hpp"
#include "tokens/chain.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

void run_for_cpu_time(Nanos time) {
  for (const Nanos end = thread_cpu_time() + time; thread_cpu_time() < end;) {
  }
}

TEST(WorkClock, CountsNeitherNestedPausesNorTimeWithoutACore) {
  constexpr Nanos kWork = 2 * kMillisecond;
  const Nanos cpu_before = thread_cpu_time();
  WorkClock clock;
  run_for_cpu_time(kWork);
  {
    const WorkClock::Pause outer(WorkClock::of_this_thread());
    {
      const WorkClock::Pause inner(&clock);
    }
    run_for_cpu_time(kWork);
  }
  sleep_for(10 * kWork);
  const Nanos work = clock.read();
  EXPECT_GT(work, kWork / 2);
  EXPECT_LE(work, thread_cpu_time() - cpu_before - kWork);

  std::thread([] { EXPECT_EQ(WorkClock::of_this_thread(), nullptr); }).join();
}

TEST(WorkMeter, CountsEachMessageAtBothEndsOfItsChannel) {
  constexpr std::int64_t kTokens = 6400;
  const Report report = run_pipeline(Settings(Keys{{"workers", std::int64_t{2}},
                                                   {"batch", std::int64_t{1}},
                                                   {"tuples", kTokens},
                                                   {"cpus", std::vector{allowed_cpus().front()}},
                                                   {"measures_work", true},
                                                   {"measures_crossing", true}}),
                                     {});
  ASSERT_EQ(failure_of(report), "");
  const Report::Table& work = report.details.at("work");
  const auto count = [&](const char* name, std::size_t thread) {
    return static_cast<double>(std::get<std::int64_t>(work.at(name).at(thread)));
  };
  // A receiver tells of its messages at the end of a turn, which may follow the barrier.
  constexpr double kMessagesInTurn = 130;
  for (const std::size_t sender : {0, 1}) {
    EXPECT_NEAR(count("sent_messages", sender), kTokens, kMessagesInTurn);
    EXPECT_EQ(count("received_bytes", sender + 1), count("sent_bytes", sender));
  }
  EXPECT_EQ(count("received_messages", 0), 0);
  EXPECT_EQ(count("sent_messages", 2), 0);
  EXPECT_EQ(report.details.contains("crossing"), usable_cores(allowed_cpus().size()) > 1);
}

}  // namespace
}  // namespace headrace::detail
