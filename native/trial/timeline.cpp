#include "trial/timeline.hpp"

#include <algorithm>
#include <stdexcept>

#include "headrace/meter/energy.hpp"

namespace headrace::detail {
namespace {

constexpr Nanos kShortestInterval = kMillisecond;
constexpr Nanos kSamplesOfATrace = 100;

template <class T>
Report::Value count_or_null(const std::optional<T>& count) {
  if (!count) return {};
  return static_cast<std::int64_t>(*count);
}

Report::Value rate_or_null(std::optional<std::uint64_t> earlier, std::optional<std::uint64_t> later,
                           double seconds) {
  if (!earlier || !later) return {};
  return static_cast<double>(*later - *earlier) / seconds;
}

}  // namespace

std::optional<Nanos> sampling_interval(const Settings& settings) {
  if (const auto interval = settings.time("timeline.interval")) {
    if (*interval >= kShortestInterval) return interval;
    throw std::invalid_argument("timeline.interval must be 1ms or more");
  }
  if (!settings.find<std::vector<double>>("trace.rates")) return std::nullopt;
  return std::max(settings.time("duration").value_or(0) / kSamplesOfATrace, kShortestInterval);
}

Timeline::Timeline(Nanos interval, const Snapshot& first)
    : interval_(interval), due_(first.time + interval), snapshots_{first} {}

void Timeline::add(const Snapshot& snapshot) {
  snapshots_.push_back(snapshot);
  if (snapshots_.size() > kMostSamples) {
    const std::size_t kept = (snapshots_.size() + 1) / 2;
    for (std::size_t index = 1; index < kept; ++index) snapshots_[index] = snapshots_[2 * index];
    snapshots_.resize(kept);
    interval_ *= 2;
  }
  // After a late snapshot the next is back on the beat, but never so soon that it is only noise.
  const Nanos start = snapshots_.front().time;
  due_ = start + ((snapshot.time - start + interval_ / 2) / interval_ + 1) * interval_;
}

std::vector<Snapshot> Timeline::ending_with(const Snapshot& last) const {
  std::vector<Snapshot> all = snapshots_;
  while (all.size() > 1 && last.time - all.back().time < interval_ / 2) all.pop_back();
  all.push_back(last);
  return all;
}

Report::Table samples_between(const std::vector<Snapshot>& snapshots, bool energy_is_measured,
                              std::size_t cores) {
  Report::Table table;
  for (std::size_t index = 1; index < snapshots.size(); ++index) {
    const Snapshot& from = snapshots[index - 1];
    const Snapshot& to = snapshots[index];
    const double seconds = to_seconds(to.time - from.time);
    const double cpu_seconds = to_seconds(to.cpu - from.cpu);
    const double joules = energy_is_measured ? to.counted_joules - from.counted_joules
                                             : estimated_joules(seconds, cpu_seconds, cores);
    table["time_s"].emplace_back(to_seconds(to.time - snapshots.front().time));
    table["offered_per_s"].push_back(
        rate_or_null(from.progress.offered, to.progress.offered, seconds));
    table["throughput_per_s"].push_back(
        rate_or_null(from.progress.tuples, to.progress.tuples, seconds));
    // A counter that has not moved yet has not measured 0 W.
    table["power_w"].push_back(joules > 0 ? Report::Value(joules / seconds) : Report::Value());
    table["cpu_cores"].emplace_back(cpu_seconds / seconds);
    table["rss_bytes"].push_back(count_or_null(to.resident_bytes));
    table["nonblocking_channels"].push_back(count_or_null(to.progress.nonblocking_channels));
  }
  return table;
}

}  // namespace headrace::detail
