#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "headrace/channel/blocking_costs.hpp"
#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// What a user will pay for throughput.
struct PowerLimits {
  double watts_per_throughput = 1;    ///< percent more power for each percent more throughput
  std::optional<double> cap;          ///< watts; if set, the limit above is not used
  std::int64_t pause_intervals = 10;  ///< for a node whose trial was rolled back
};

/// Nodes are numbered in the order of the flow, so a channel to an earlier one is a back edge.
struct ChannelEnds {
  std::size_t sender;
  std::size_t receiver;
};

/// What happened in one interval.
struct ManagerReadings {
  /// Time spent waiting, which includes falling asleep and waking.
  struct Waits {
    Nanos time = 0;
    std::uint64_t sleeps = 0;
  };

  struct Node {
    Waits for_input;
    Waits for_room;
  };

  Nanos interval = 0;
  std::vector<Node> nodes;
  std::vector<std::uint64_t> messages;  ///< of each channel
  double throughput = 0;
  double watts = 0;
};

struct ModeDecision {
  enum class Kind : std::uint8_t { nonblocking, trial, keep, roll_back, blocking };

  Kind kind;
  std::size_t channel;

  bool operator==(const ModeDecision&) const = default;
};

std::string_view name_of(ModeDecision::Kind kind) noexcept;

/// The algorithm of Torquati et al. (2019), sections 3.2 and 3.3. It reads no clock and touches no
/// channel: its decisions follow from the readings so far. All channels start as blocking.
class ModePlanner {
 public:
  ModePlanner(std::size_t nodes, std::vector<ChannelEnds> channels, PowerLimits limits,
              BlockingCosts costs);

  std::vector<ModeDecision> decide(const ManagerReadings& readings);

  [[nodiscard]] bool is_nonblocking(std::size_t channel) const { return nonblocking_[channel]; }

 private:
  struct Trial {
    struct Switch {
      std::size_t channel;
      std::size_t slow_node;
    };

    std::vector<Switch> switches;
    double throughput_before = 0;
    double watts_before = 0;
  };

  class Loads;

  /// Returns whether it was rolled back.
  bool judge_trial(const ManagerReadings& readings);
  void relax_idle_channels(const ManagerReadings& readings, const Loads& loads);
  void speed_up_slowest_nodes(const ManagerReadings& readings, const Loads& loads);
  void record(ModeDecision::Kind kind, std::size_t channel);

  std::vector<ChannelEnds> channels_;
  std::vector<std::size_t> forward_;  // the channels that are not back edges, by their sender
  PowerLimits limits_;
  BlockingCosts costs_;

  std::int64_t intervals_ = 0;
  std::vector<bool> nonblocking_;
  std::vector<std::int64_t> paused_through_;  // for each node, an interval
  Trial trial_;
  std::vector<ModeDecision> decisions_;
};

}  // namespace headrace::detail
