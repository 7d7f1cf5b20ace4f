#include "headrace/meter/counters.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <latch>
#include <stdexcept>
#include <thread>

namespace headrace::detail {
namespace {

constexpr std::size_t kPages = 2000;

void touch_new_pages() {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* memory =
      mmap(nullptr, kPages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, kPages * page, MADV_NOHUGEPAGE);
  for (std::size_t index = 0; index < kPages; ++index) {
    static_cast<volatile char*>(memory)[index * page] = 1;
  }
  munmap(memory, kPages * page);
}

TEST(Counters, CountLiveAndEndedThreadsSinceTheirStart) {
  Counters counters("page-faults");
  touch_new_pages();
  const Counts alone = counters.read();
  if (!alone.counts[0].value) GTEST_SKIP() << alone.note;
  const double once = alone.counts[0].value.value_or(0);  // a sanitizer adds faults of its own
  EXPECT_GE(once, kPages);

  counters.start();
  EXPECT_LT(counters.read().counts[0].value, kPages / 2);
  std::thread(touch_new_pages).join();
  std::latch touched(1);
  std::latch counted(1);
  std::thread live([&] {
    touch_new_pages();
    touched.count_down();
    counted.wait();
  });
  touched.wait();
  EXPECT_GE(counters.read().counts[0].value, 2 * kPages);
  counted.count_down();
  live.join();
}

TEST(Counters, FromExecLeaveTheCallerOut) {
  const Counters counters("page-faults", Counters::Scope::from_exec);
  touch_new_pages();
  EXPECT_EQ(counters.read().counts[0].value.value_or(0), 0);
}

TEST(Counters, NameTheirColumnsAndExplainEveryNull) {
  const std::vector<std::string> events{"L1-dcache-load-misses", "task-clock", "r01c2"};
  const Counts read = Counters(events[0] + "," + events[1] + "," + events[2]).read();
  ASSERT_EQ(read.counts.size(), events.size());
  EXPECT_EQ(read.counts[0].column, "perf_l1_dcache_load_misses");
  EXPECT_EQ(read.counts[1].column, "perf_task_clock_s");
  EXPECT_EQ(read.counts[2].column, "perf_r01c2");
  for (std::size_t index = 0; index < events.size(); ++index) {
    EXPECT_TRUE(read.counts[index].value || read.note.find(events[index]) != std::string::npos);
  }
}

TEST(Counters, RefuseUnknownEvents) {
  for (const char* name : {"cycle", "r", "r12x", "r-1", "r12345678123456781", "cs,,faults"}) {
    EXPECT_THROW(Counters{name}, std::invalid_argument) << name;
  }
}

TEST(Counters, AreScaledByTheShareOfTimeThatTheyRan) {
  const CounterState first{.events = 1000, .enabled_ns = 500, .running_ns = 500};
  EXPECT_EQ((CounterState{1030, 900, 900}.events_since(first)), 30);
  EXPECT_EQ((CounterState{1030, 900, 600}.events_since(first)), 120);
  EXPECT_EQ((CounterState{1000, 900, 500}.events_since(first)), std::nullopt);
}

}  // namespace
}  // namespace headrace::detail
