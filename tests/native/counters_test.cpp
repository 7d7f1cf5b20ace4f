#include "headrace/meter/counters.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <latch>
#include <stdexcept>
#include <thread>

#include "support.hpp"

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

TEST(Counters, OpenARawEventOnEachKindOfCore) {
  // The software unit stands in for two kinds, and its event 2 counts page faults.
  const support::FakeTree tree;
  tree.write("/devices/system/cpu/online", "0-1");
  for (const std::string unit : {"cpu_core", "cpu_atom", "uncore"}) {
    const std::string folder = "/bus/event_source/devices/" + unit;
    tree.write(folder + "/type", 1);
    tree.write(folder + (unit == "uncore" ? "/cpumask" : "/cpus"), 0);
  }
  Counters counters("r2,page-faults", Counters::Scope::from_now, tree.root());
  if (!counters.read().counts[1].value) GTEST_SKIP() << counters.read().note;
  counters.start();
  touch_new_pages();
  const Counts read = counters.read();
  const double faults = read.counts[1].value.value_or(0);
  EXPECT_GE(faults, kPages);
  EXPECT_NEAR(read.counts[0].value.value_or(0), 2 * faults, faults / 10);
}

EventTotal total_of(const std::vector<CounterState>& kinds) { return EventTotal(kinds); }

TEST(Counters, KnowTheShareOfTimeThatTheyRan) {
  const CounterState first{.events = 1000, .enabled_ns = 500, .running_ns = 500};
  EXPECT_EQ(total_of({CounterState{1030, 900, 900} - first}).events, 30);
  EXPECT_EQ(total_of({CounterState{1030, 900, 900} - first}).coverage, 1);
  EXPECT_EQ(total_of({CounterState{1030, 900, 600} - first}).coverage, 0.25);
  EXPECT_EQ(total_of({CounterState{1000, 900, 500} - first}).coverage, 0);
}

TEST(Counters, OfSeveralKindsOfCoreAreAddedAndNotScaled) {
  // Scaled by itself, the first would be 233 million.
  const EventTotal total = total_of({{1'002'187, 10'000, 43}, {601'499'463, 10'001, 9'957}});
  EXPECT_EQ(total.events, 602'501'650);
  EXPECT_EQ(total.coverage, 1);
  EXPECT_EQ(total_of({{500, 1000, 1000}, {0, 1000, 0}}).coverage, 1);
  EXPECT_EQ(total_of({{300, 1000, 300}, {100, 1000, 200}}).coverage, 0.5);
}

}  // namespace
}  // namespace headrace::detail
