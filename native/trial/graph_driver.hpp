#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "headrace/graph/runner.hpp"
#include "headrace/pattern/query.hpp"
#include "trial/driver.hpp"
#include "trial/looped_input.hpp"
#include "trial/trial_memory.hpp"
#include "trial/warm_up.hpp"

namespace headrace::detail {

class Turns;
class WorkMeter;

/// What a driver gives a workload to complete its graph with.
struct Terminals {
  Query::SourceFactory source;
  std::function<NodePtr(std::size_t index, ResultTaker take)> sink;
  std::atomic<std::uint64_t>* late_rows;
  RunOptions run;
};

/// A workload's graph, as a driver sees it.
struct TimedGraph {
  std::span<const Lap> sources;
  WindowSpec window{};
  std::size_t sinks = 1;
  std::size_t other_threads = 0;  ///< that work for the graph, and are not its runner's

  /// So slow that every tuple can get a latency stamp without that showing.
  bool stamps_all = false;

  bool state_grows = false;  ///< for as long as it runs

  std::function<Runner(const Terminals&)> start;
  OnDrained on_drained{};
};

/// Drives a graph in this process: the engine's, or a peer's between the engine's sources and
/// sinks.
class GraphDriver final : public Driver {
 public:
  GraphDriver(const TimedGraph& graph, const Settings& settings);
  ~GraphDriver() override;

  void fill_count_windows() override;
  const Phase& send_count(std::uint64_t tuples, const Pace& pace) override;
  const Phase& send_one_lap_and_end(const Pace& pace) override;

  /// Sends what is left of the stream's first `tuples`, and ends the input.
  const Phase& send_rest_and_end(std::uint64_t tuples, const Pace& pace);

  /// Ends near `duration` however slow the kernel and however much the channels hold, because it
  /// sends no more than the graph was seen to work off in that time.
  const Phase& send_for(Nanos duration, const Pace& pace) override;
  const Phase& time_for(Nanos duration, const Pace& pace) override;

  void warm_up(const Schedule& schedule, WindowPeriods periods) override;
  void prepare_timing(const Schedule& schedule, WindowPeriods periods) override;
  bool was_start_up(const Phase& timed) override;
  [[nodiscard]] Report report(const Phase& timed) const override;
  Sent stop() override;
  [[nodiscard]] std::uint64_t late_rows() const noexcept override { return late_rows_; }

 private:
  /// Sends ever larger bursts, until one has kept every core busy and was long enough to be timed.
  /// Returns that one, or null if the input's times cannot take so many laps.
  const Phase* calibrate(const Schedule& schedule);

  /// Sends rounds for as long as `warm_up_` wants them, and in all a multiple of `period` tuples.
  void reach_steady_state(const Schedule& schedule, double period);

  /// Sends some tuples to see what they take of the static allocator, if there is one, and then
  /// reserves that for `tuples`. A fair sample needs at least `least_sample`.
  void prepare_static_memory(std::uint64_t tuples, const Pace& pace, double least_sample);

  [[nodiscard]] std::uint64_t tuples_sent() const noexcept;
  [[nodiscard]] std::vector<std::uint64_t> tuples_of_source() const;
  Terminals terminals(bool stamps_all);
  Phase& add_phase();
  Phase& begin(const Pace& pace, std::optional<Nanos> duration, std::uint64_t tuples);
  const Phase& end(Phase& phase);

  /// For a round in which the graph should work for `time` more.
  [[nodiscard]] std::uint64_t budget_for(const Phase& phase, Nanos time) const;
  void add_warm_up_round(const Phase& round);
  void run_round(Phase& phase, std::uint64_t budget, Round::Kind kind = Round::Kind::send);
  [[nodiscard]] Progress progress() const;
  [[nodiscard]] static std::optional<std::uint64_t> offered_so_far(const Phase& phase);
  void add_timetables(Phase& phase) const;
  [[nodiscard]] double lead_of(std::size_t source) const;
  const Phase& send_burst(double tuples);
  [[nodiscard]] Nanos expected_length(const Schedule& schedule) const;
  [[nodiscard]] double tuples_to_spare() const;

  std::span<const Lap> sources_;
  std::size_t sinks_;
  OnDrained on_drained_;
  RunOptions run_;
  std::uint64_t all_rows_ = 0;
  std::unique_ptr<WorkMeter> work_;
  std::deque<LoopedInput> inputs_;  // before the meters, so that they are part of the baseline
  Meters meters_;
  TrialMemory memory_;
  WarmUp warm_up_;
  std::unique_ptr<Turns> turns_;
  std::atomic<std::uint64_t> late_rows_{0};
  std::deque<Phase> phases_;
  std::deque<Round> rounds_ = std::deque<Round>(1);  // the last is yet to be ordered
  std::atomic<const Phase*> current_{nullptr};
  Sent sent_;
  std::uint64_t filling_tuples_ = 0;

  double capacity_ = 0;  // tuples a nanosecond
  double tuples_per_result_ = 0;

  Runner runner_;  // last, so that its threads are gone before anything that they use
};

}  // namespace headrace::detail
