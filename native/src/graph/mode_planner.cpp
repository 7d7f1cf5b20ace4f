#include "headrace/graph/mode_planner.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace headrace::detail {
namespace {

using Kind = ModeDecision::Kind;

/// A node that waits for less of its time than this has none to spare. No real node reads zero.
constexpr double kLeastSlack = 0.05;

double busy_share(const ManagerReadings& readings, std::size_t node) {
  const auto [idle, blocked] = readings.nodes[node];
  return 1 - static_cast<double>(idle + blocked) / static_cast<double>(readings.interval);
}

/// For each node, the load of the busiest node on the least loaded way to it from a source, or from
/// it to a sink. Paths can be too many to list, so this stands for them all.
std::vector<double> least_peak_loads(const std::vector<double>& loads,
                                     const std::vector<ChannelEnds>& channels,
                                     std::size_t ChannelEnds::* from,
                                     std::size_t ChannelEnds::* to) {
  constexpr double kUnreached = std::numeric_limits<double>::infinity();
  std::vector<double> before(loads.size(), kUnreached);
  const auto peak = [&](std::size_t node) {
    return before[node] == kUnreached ? loads[node] : std::max(before[node], loads[node]);
  };
  for (const ChannelEnds& channel : channels) {
    before[channel.*to] = std::min(before[channel.*to], peak(channel.*from));
  }
  std::vector<double> peaks(loads.size());
  for (std::size_t node = 0; node < loads.size(); ++node) peaks[node] = peak(node);
  return peaks;
}

}  // namespace

std::string_view name_of(Kind kind) noexcept {
  constexpr std::array<std::string_view, 5> kNames = {"nonblocking", "trial", "keep", "roll back",
                                                      "blocking"};
  return kNames[static_cast<std::size_t>(kind)];
}

ModePlanner::ModePlanner(std::size_t nodes, std::vector<ChannelEnds> channels, PowerLimits limits,
                         BlockingCosts costs)
    : channels_(std::move(channels)),
      limits_(limits),
      costs_(costs),
      nonblocking_(channels_.size()),
      paused_through_(nodes) {
  for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
    if (channels_[channel].sender < channels_[channel].receiver) forward_.push_back(channel);
  }
  std::ranges::sort(forward_, {}, [this](std::size_t channel) {
    return std::pair(channels_[channel].sender, channel);
  });
}

std::vector<ModeDecision> ModePlanner::decide(const ManagerReadings& readings) {
  ++intervals_;
  // After a rollback the readings are those of modes that no longer hold.
  if (!judge_trial(readings)) {
    relax_idle_channels(readings);
    speed_up_slowest_nodes(readings);
  }
  return std::exchange(decisions_, {});
}

void ModePlanner::record(Kind kind, std::size_t channel) {
  nonblocking_[channel] = kind != Kind::roll_back && kind != Kind::blocking;
  decisions_.push_back({kind, channel});
}

bool ModePlanner::judge_trial(const ManagerReadings& readings) {
  const Trial trial = std::exchange(trial_, {});
  if (trial.channels.empty()) return false;
  const double gain =
      trial.throughput_before > 0 ? readings.throughput / trial.throughput_before - 1 : 0;
  const double most_watts = limits_.cap.value_or(
      trial.watts_before * (1 + limits_.watts_per_throughput * std::max(gain, 0.0)));
  const bool kept = readings.watts <= most_watts;
  for (const std::size_t channel : trial.channels) {
    record(kept ? Kind::keep : Kind::roll_back, channel);
    if (!kept) paused_through_[channels_[channel].sender] = intervals_ + limits_.pause_intervals;
  }
  return !kept;
}

void ModePlanner::relax_idle_channels(const ManagerReadings& readings) {
  std::vector<double> pushes(readings.nodes.size());
  std::vector<double> pops(readings.nodes.size());
  for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
    pushes[channels_[channel].sender] += static_cast<double>(readings.messages[channel]);
    pops[channels_[channel].receiver] += static_cast<double>(readings.messages[channel]);
  }
  const auto absorbs = [&](std::size_t node, Nanos slack, double operations, Nanos cost) {
    return busy_share(readings, node)<1 - kLeastSlack&& static_cast<double>(slack)> operations *
           static_cast<double>(cost);
  };
  for (const std::size_t channel : forward_) {
    const auto [sender, receiver] = channels_[channel];
    const ManagerReadings::Node& sending = readings.nodes[sender];
    if (nonblocking_[channel] &&
        absorbs(receiver, readings.nodes[receiver].idle, pops[receiver], costs_.pop) &&
        absorbs(sender, sending.idle + sending.blocked, pushes[sender], costs_.push)) {
      record(Kind::blocking, channel);
    }
  }
}

void ModePlanner::speed_up_slowest_nodes(const ManagerReadings& readings) {
  std::vector<double> loads(readings.nodes.size());
  for (std::size_t node = 0; node < loads.size(); ++node) loads[node] = busy_share(readings, node);
  std::vector<ChannelEnds> ends;
  ends.reserve(forward_.size());
  for (const std::size_t channel : forward_) ends.push_back(channels_[channel]);
  const auto upstream = least_peak_loads(loads, ends, &ChannelEnds::sender, &ChannelEnds::receiver);
  std::ranges::reverse(ends);
  const auto downstream =
      least_peak_loads(loads, ends, &ChannelEnds::receiver, &ChannelEnds::sender);

  // Whether `node` is the slowest of some path on which the rest has at most `neighbours_peak`.
  const auto holds_up_a_path = [&](std::size_t node, double neighbours_peak) {
    return loads[node] >= 1 - kLeastSlack && intervals_ > paused_through_[node] &&
           loads[node] >= std::max({upstream[node], downstream[node], neighbours_peak});
  };
  for (const std::size_t channel : forward_) {
    const auto [sender, receiver] = channels_[channel];
    if (nonblocking_[channel]) continue;
    if (holds_up_a_path(receiver, upstream[sender])) {
      record(Kind::nonblocking, channel);
    } else if (holds_up_a_path(sender, downstream[receiver])) {
      record(Kind::trial, channel);
      trial_.channels.push_back(channel);
    }
  }
  trial_.throughput_before = readings.throughput;
  trial_.watts_before = readings.watts;
}

}  // namespace headrace::detail
