#include "headrace/meter/disturbance.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>

namespace headrace::detail {
namespace {

/// Timers, and the wake-up of an idle virtual CPU, are late by less.
constexpr Nanos kShortestStop = 10 * kMillisecond;

}  // namespace

std::optional<double> disturbance_of(const CpuAccount& account) {
  const CpuTicks& ticks = account.ticks;
  const double tick = static_cast<double>(kSecond) / static_cast<double>(sysconf(_SC_CLK_TCK));
  const auto wall = static_cast<double>(account.wall);
  if (wall < 2 * tick) return std::nullopt;
  const auto cpus = static_cast<double>(ticks.cpus);
  const auto own = static_cast<double>(account.own);

  // Busy time is sampled at ticks, and can be wrong about threads that run in short bursts. Idle
  // time is exact, but leaves out the way into and out of sleep. So believe the lower figure.
  const double busy =
      std::min(static_cast<double>(ticks.busy) * tick,
               (cpus * wall) - (static_cast<double>(ticks.total - ticks.busy) * tick));
  const double rounding =
      cpus * tick * std::sqrt(std::max(static_cast<double>(account.spans) / 4, 1.0));
  const double others = std::max(busy - own - rounding, 0.0);

  // Others do no harm on CPUs that the trial could spare, unless it was seen to wait.
  const double needed = std::clamp(account.needed, 1.0, std::max(cpus, 1.0));
  const double spare = std::max(cpus - needed, 0.0) * wall;
  const double taken =
      std::clamp(std::max(others - spare, static_cast<double>(account.queued)), 0.0, others);
  const double all_stolen = std::max((static_cast<double>(ticks.stolen) * tick) - rounding, 0.0);
  const double stolen = spare > 0 ? all_stolen * own / std::max(own + others, 1.0) : all_stolen;

  const double running = 1 - std::min(static_cast<double>(account.stopped) / wall, 1.0);
  return 1 - (running * std::max(1 - ((taken + stolen) / (needed * wall)), 0.0));
}

Nanos time_queued(const std::string& folder) {
  Nanos running = 0;
  Nanos queued = 0;
  std::ifstream(folder + "/schedstat") >> running >> queued;
  return queued;
}

Nanos StopDetector::stop_since(Nanos deadline) {
  const Nanos late = now() - deadline;
  if (late < kShortestStop) return 0;
  const Nanos before = std::exchange(queued_, time_queued());
  return std::max<Nanos>(late - (queued_ - before), 0);
}

}  // namespace headrace::detail
