#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>
#include <vector>

#include "headrace/meter/energy.hpp"
#include "headrace/meter/histogram.hpp"
#include "headrace/platform/topology.hpp"
#include "support.hpp"
#include "trial/meters.hpp"
#include "trial/timeline.hpp"

namespace headrace::detail {
namespace {

using support::contains;

TEST(Histogram, QuantilesAreWithinHalfAPercent) {
  support::Dice dice(1);
  Histogram all;
  Histogram odd;
  EXPECT_FALSE(all.quantile(0.5));
  std::vector<Nanos> durations(10'000);
  for (std::size_t i = 0; i < durations.size(); ++i) {
    durations[i] = dice.between(0, Nanos{1} << dice.between(0, 62));
    (i % 2 == 0 ? all : odd).record(durations[i]);
  }
  all.merge(odd);
  std::ranges::sort(durations);
  for (const double share : {0.001, 0.1, 0.25, 0.5, 0.99, 0.999}) {
    const auto exact =
        static_cast<double>(durations[static_cast<std::size_t>(std::ceil(share * 1e4)) - 1]);
    EXPECT_NEAR(static_cast<double>(all.quantile(share).value_or(-1)), exact, exact * 0.004)
        << share;
  }
  EXPECT_EQ(all.quantile(1), durations.back());
  EXPECT_EQ(all.count(), durations.size());
}

class Powercap : public testing::Test {
 protected:
  void add(const std::string& zone, const std::string& name, std::int64_t range = 1'000'000'000) {
    tree.write("/class/powercap/" + zone + "/name", name);
    if (range != 0) tree.write("/class/powercap/" + zone + "/max_energy_range_uj", range);
    set(zone, 0);
  }

  void set(const std::string& zone, std::int64_t microjoules) {
    tree.write("/class/powercap/" + zone + "/energy_uj", microjoules);
  }

  Energy follow(std::int64_t range) {
    add("intel-rapl:0", "package-0", range);
    set("intel-rapl:0", 900);
    EnergyMeter meter(tree.root());
    for (const std::int64_t reading : {300, 800, 100}) {
      set("intel-rapl:0", reading);
      meter.poll();
    }
    return meter.read(1, 1, 2);
  }

  support::FakeTree tree;
};

TEST_F(Powercap, ACounterThatWrapsIsAddedUp) {
  const Energy energy = follow(1000);
  EXPECT_EQ(energy.source, "rapl");
  EXPECT_NEAR(energy.joules, 1200e-6, 2e-6);
}

TEST_F(Powercap, AWrapOfUnknownRangeIsNotMeasured) {
  const Energy energy = follow(0);
  EXPECT_EQ(energy.source, "estimated");
  EXPECT_TRUE(contains(energy.reason, "range"));
}

TEST_F(Powercap, OverlappingZonesAreNotAdded) {
  const std::vector<std::tuple<std::string, std::string, int>> zones = {
      {"intel-rapl:0", "package-0", 20},      {"intel-rapl:0:0", "core", 12},
      {"intel-rapl:0:1", "dram", 4},          {"intel-rapl:1", "package-1", 15},
      {"intel-rapl-mmio:0", "package-0", 20}, {"intel-rapl:2", "psys", 50}};
  for (const auto& [zone, name, joules] : zones) add(zone, name);
  EnergyMeter meter(tree.root());
  for (const auto& [zone, name, joules] : zones) set(zone, joules * 1'000'000LL);
  const Energy energy = meter.read(1, 1, 2);
  EXPECT_DOUBLE_EQ(energy.joules, 35);
  EXPECT_DOUBLE_EQ(energy.dram_joules.value_or(0), 4);
}

TEST_F(Powercap, AMissingStuckOrUnreadableCounterGivesTheLabelledEstimate) {
  const auto expect_estimate = [&](const std::string& reason) {
    const Energy energy = EnergyMeter(tree.root()).read(1, 0.5, 2);
    EXPECT_EQ(energy.source, "estimated");
    EXPECT_DOUBLE_EQ(energy.joules, 0.74 * 2 + 2.76 * 0.5);
    EXPECT_TRUE(contains(energy.reason, reason));
  };
  expect_estimate("no RAPL");
  add("intel-rapl:0", "package-0");
  expect_estimate("did not move");
  // Root can read a file of any mode, but nobody can read a folder as a number.
  const std::string counter = tree.root() + "/class/powercap/intel-rapl:0/energy_uj";
  std::filesystem::remove(counter);
  std::filesystem::create_directory(counter);
  expect_estimate("cannot be read");
}

TEST(Meters, IdlePowerIsThatBeforeTheWorkload) {
  const support::FakeTree tree;
  const std::string device = tree.root() + "/class/hwmon/hwmon0/";
  tree.write("/class/hwmon/hwmon0/name", "power_meter");
  tree.write("/class/hwmon/hwmon0/power1_oem_info", "Grace Power Socket 0");
  tree.write("/class/hwmon/hwmon0/power1_average", 10'000'000);
  tree.write("/class/hwmon/hwmon0/next", 200'000'000);
  Meters meters(Settings(std::map<std::string, Settings::Value>{{"sysfs", tree.root()}}));
  std::filesystem::rename(device + "next", device + "power1_average");
  meters.start();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  Report report;
  meters.report(report, meters.read(), 1);
  EXPECT_NEAR(std::get<double>(report.columns["idle_power_w"]), 10, 3);
  EXPECT_GT(std::get<double>(report.columns["power_w"]), 100);
}

TEST(Timeline, ALongOneIsThinnedEvenlyAndLosesNoTuple) {
  const auto at = [](Nanos time) {
    return Snapshot{.time = time, .progress = {.tuples = static_cast<std::uint64_t>(time / 1000)}};
  };
  Timeline timeline(kMillisecond, at(0));
  while (timeline.due() <= 30 * kSecond) timeline.add(at(timeline.due()));
  const auto snapshots = timeline.ending_with(at(30 * kSecond + kMillisecond));
  Report::Table samples = samples_between(snapshots, true, 1);
  ASSERT_EQ(samples["time_s"].size(), 7500U);
  EXPECT_DOUBLE_EQ(std::get<double>(samples["time_s"].front()), 0.004);
  EXPECT_DOUBLE_EQ(std::get<double>(samples["time_s"].back()), 30.001);
  for (const auto& rate : samples["throughput_per_s"])
    ASSERT_DOUBLE_EQ(std::get<double>(rate), 1e6);
  for (const char* unknown : {"offered_per_s", "power_w", "nonblocking_channels"}) {
    EXPECT_EQ(samples[unknown], std::vector<Report::Value>(7500)) << unknown;
  }
}

TEST(Timeline, ALateSnapshotIsNotFollowedByAHurriedOne) {
  Timeline timeline(100, {.time = 1000});
  timeline.add({.time = 1120});
  EXPECT_EQ(timeline.due(), 1200);
  timeline.add({.time = 1390});
  EXPECT_EQ(timeline.due(), 1500);
}

TEST(Topology, PinningKnowsSocketsAndHardwareThreads) {
  const support::FakeTree tree;
  const std::vector cpus = {0, 1, 2, 3, 4, 5, 6, 7};
  for (const int cpu : cpus) {
    const std::string folder = "/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/";
    tree.write(folder + "physical_package_id", cpu / 4);
    tree.write(folder + "thread_siblings_list",
               std::to_string(cpu / 2 * 2) + "-" + std::to_string(cpu / 2 * 2 + 1));
  }
  EXPECT_EQ(pinning_order(cpus, Pinning::compact, tree.root()),
            (std::vector{0, 2, 4, 6, 1, 3, 5, 7}));
  EXPECT_EQ(pinning_order(cpus, Pinning::spread, tree.root()),
            (std::vector{0, 4, 2, 6, 1, 5, 3, 7}));
}

TEST(Topology, ThreadsAreMarkedIfTheyMixKindsOrShareACore) {
  const support::FakeTree tree;  // 6 fast cores of two threads, then 8 slow ones
  std::vector<int> cpus;
  for (int cpu = 0; cpu < 20; ++cpu) {
    const std::string folder = "/devices/system/cpu/cpu" + std::to_string(cpu);
    tree.write(folder + "/topology/thread_siblings_list", cpu < 12 ? cpu / 2 * 2 : cpu);
    cpus.push_back(cpu);
  }
  tree.write("/devices/cpu_atom/cpus", "12-19");
  const auto marks = [&](const std::vector<int>& allowed, std::size_t threads, bool pinned) {
    const auto order = pinning_order(allowed, Pinning::compact, tree.root());
    const CoreUse use = core_use(order, threads, pinned, tree.root());
    return std::string(use.mixed ? "mixed" : "") + (use.shared ? "shared" : "");
  };
  EXPECT_EQ(marks(cpus, 6, true), "");
  EXPECT_EQ(marks(cpus, 7, true), "mixed");
  EXPECT_EQ(marks(cpus, 14, true), "mixed");
  EXPECT_EQ(marks(cpus, 15, true), "mixedshared");
  EXPECT_EQ(marks(cpus, 2, false), "mixed");
  EXPECT_EQ(marks({0, 1}, 1, true), "");
  EXPECT_EQ(marks({0, 1}, 2, true), "shared");
  EXPECT_EQ(marks({0, 1, 2, 3}, 2, false), "");
  EXPECT_EQ(marks({0, 1, 2, 3}, 3, false), "shared");
  EXPECT_EQ(marks({12, 13}, 5, true), "");
}

TEST(Topology, AQuotaIsFoundWhereAContainerMountsOnlyItsOwnCgroup) {
  const support::FakeTree tree;
  tree.write("/proc/self/cgroup", "3:cpu,cpuacct:/docker/0a1b/service");
  const auto limit = [&](const std::string& cgroup, int cores) {
    const std::string folder = "/sys/fs/cgroup/cpu,cpuacct" + cgroup;
    tree.write(folder + "/cpu.cfs_period_us", 100'000);
    tree.write(folder + "/cpu.cfs_quota_us", cores * 100'000);
  };
  limit("", 8);
  limit("/docker", 1);  // of containers within this one
  EXPECT_EQ(usable_cores(64, tree.root()), 8U);
  limit("/service", 3);
  EXPECT_EQ(usable_cores(64, tree.root()), 3U);
}

TEST(Topology, TheTightestQuotaUpToTheRootCapsTheCores) {
  const support::FakeTree tree;
  EXPECT_EQ(usable_cores(64, tree.root()), 64U);
  tree.write("/proc/self/cgroup", "3:cpu,cpuacct:/job\n0::/outer/inner");
  tree.write("/sys/fs/cgroup/outer/inner/cpu.max", "max 100000");
  tree.write("/sys/fs/cgroup/outer/cpu.max", "650000 100000");
  tree.write("/sys/fs/cgroup/cpu/job/cpu.cfs_period_us", 100'000);
  tree.write("/sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", -1);
  EXPECT_EQ(usable_cores(64, tree.root()), 6U);
  EXPECT_EQ(usable_cores(4, tree.root()), 4U);
  tree.write("/sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", 50'000);
  EXPECT_EQ(usable_cores(64, tree.root()), 1U);
}

}  // namespace
}  // namespace headrace::detail
