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

/// Falling asleep and waking are part of a blocking pop or push, and no time to spare.
Nanos spare_time(const ManagerReadings::Waits& waits, const BlockingCosts& costs) {
  return std::max<Nanos>(waits.time - static_cast<Nanos>(waits.sleeps) * costs.pop, 0);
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

/// The share of an interval that each node spent on its pops, its work and its pushes.
class ModePlanner::Loads {
 public:
  Loads(const ManagerReadings& readings, const std::vector<ChannelEnds>& channels,
        const BlockingCosts& costs) {
    const auto interval = static_cast<double>(readings.interval);
    for (const auto& [for_input, for_room] : readings.nodes) {
      const Nanos spare = spare_time(for_input, costs) + spare_time(for_room, costs);
      shares_.push_back(1 - static_cast<double>(spare) / interval);
    }
    // The paper's channels are unbounded, so a graph that falls behind always has a node that never
    // waits. Ours can all be waiting for each other to wake, and then the busiest is that node.
    if (falls_behind(readings, channels)) limit_ = std::min(limit_, std::ranges::max(shares_));
  }

  [[nodiscard]] const std::vector<double>& shares() const noexcept { return shares_; }
  [[nodiscard]] bool never_waits(std::size_t node) const { return shares_[node] >= kFull; }
  [[nodiscard]] bool is_too_slow(std::size_t node) const { return shares_[node] >= limit_; }

 private:
  static constexpr double kFull = 1 - kLeastSlack;

  /// Whether some source always has a tuple to send. That of a loop waits only for the loop.
  static bool falls_behind(const ManagerReadings& readings,
                           const std::vector<ChannelEnds>& channels) {
    std::vector<bool> is_source(readings.nodes.size(), true);
    for (const auto [sender, receiver] : channels) {
      if (sender < receiver) is_source[receiver] = false;
    }
    return std::ranges::any_of(channels, [&](const ChannelEnds& ends) {
      const auto idle = static_cast<double>(readings.nodes[ends.sender].for_input.time);
      return is_source[ends.receiver] ||
             (is_source[ends.sender] &&
              idle < kLeastSlack * static_cast<double>(readings.interval));
    });
  }

  std::vector<double> shares_;
  double limit_ = kFull;
};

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
    const Loads loads(readings, channels_, costs_);
    relax_idle_channels(readings, loads);
    speed_up_slowest_nodes(readings, loads);
  }
  return std::exchange(decisions_, {});
}

void ModePlanner::record(Kind kind, std::size_t channel) {
  nonblocking_[channel] = kind != Kind::roll_back && kind != Kind::blocking;
  decisions_.push_back({kind, channel});
}

bool ModePlanner::judge_trial(const ManagerReadings& readings) {
  const Trial trial = std::exchange(trial_, {});
  if (trial.switches.empty()) return false;
  const double gain =
      trial.throughput_before > 0 ? readings.throughput / trial.throughput_before - 1 : 0;
  const double most_watts = limits_.cap.value_or(
      trial.watts_before * (1 + limits_.watts_per_throughput * std::max(gain, 0.0)));
  const bool kept = readings.watts <= most_watts;
  for (const auto [channel, slow_node] : trial.switches) {
    record(kept ? Kind::keep : Kind::roll_back, channel);
    if (!kept) paused_through_[slow_node] = intervals_ + limits_.pause_intervals;
  }
  return !kept;
}

void ModePlanner::relax_idle_channels(const ManagerReadings& readings, const Loads& loads) {
  std::vector<double> pushes(readings.nodes.size());
  std::vector<double> pops(readings.nodes.size());
  for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
    pushes[channels_[channel].sender] += static_cast<double>(readings.messages[channel]);
    pops[channels_[channel].receiver] += static_cast<double>(readings.messages[channel]);
  }
  const auto absorbs = [&](std::size_t node, Nanos spare, double operations, Nanos cost) {
    const double needed = operations * static_cast<double>(cost);
    return !loads.is_too_slow(node) && needed < static_cast<double>(spare);
  };
  for (const std::size_t channel : forward_) {
    const auto [sender, receiver] = channels_[channel];
    const Nanos receiver_has = spare_time(readings.nodes[receiver].for_input, costs_);
    const Nanos sender_has = spare_time(readings.nodes[sender].for_input, costs_) +
                             spare_time(readings.nodes[sender].for_room, costs_);
    if (nonblocking_[channel] && absorbs(receiver, receiver_has, pops[receiver], costs_.pop) &&
        absorbs(sender, sender_has, pushes[sender], costs_.push)) {
      record(Kind::blocking, channel);
    }
  }
}

void ModePlanner::speed_up_slowest_nodes(const ManagerReadings& readings, const Loads& loads) {
  const std::vector<double>& shares = loads.shares();
  std::vector<ChannelEnds> ends;
  ends.reserve(forward_.size());
  for (const std::size_t channel : forward_) ends.push_back(channels_[channel]);
  const auto upstream =
      least_peak_loads(shares, ends, &ChannelEnds::sender, &ChannelEnds::receiver);
  std::ranges::reverse(ends);
  const auto downstream =
      least_peak_loads(shares, ends, &ChannelEnds::receiver, &ChannelEnds::sender);

  // Whether `node` is the slowest of some path on which the rest has at most `neighbours_peak`.
  const auto holds_up_a_path = [&](std::size_t node, double neighbours_peak) {
    return loads.is_too_slow(node) && intervals_ > paused_through_[node] &&
           shares[node] >= std::max({upstream[node], downstream[node], neighbours_peak});
  };
  for (const std::size_t channel : forward_) {
    const auto [sender, receiver] = channels_[channel];
    if (nonblocking_[channel]) continue;
    const bool enters = holds_up_a_path(receiver, upstream[sender]);
    // Polling costs no power only for a node that never waits.
    if (enters && loads.never_waits(receiver)) {
      record(Kind::nonblocking, channel);
    } else if (enters || holds_up_a_path(sender, downstream[receiver])) {
      record(Kind::trial, channel);
      trial_.switches.push_back({channel, enters ? receiver : sender});
    }
  }
  trial_.throughput_before = readings.throughput;
  trial_.watts_before = readings.watts;
}

}  // namespace headrace::detail
