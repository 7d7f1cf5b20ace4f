#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>

#include "headrace/graph/runner.hpp"
#include "headrace/pattern/query.hpp"
#include "trial/lap.hpp"
#include "trial/reference.hpp"
#include "trial/stretch.hpp"
#include "trial/supply.hpp"
#include "trial/timed_sink.hpp"
#include "trial/trial_memory.hpp"
#include "trial/warm_up.hpp"

namespace headrace::detail {

/// What a director gives a workload to complete its graph with.
struct Terminals {
  Query::SourceFactory source;
  std::function<NodePtr(std::size_t index, ResultTaker take)> sink;
  std::atomic<std::uint64_t>* late_rows;
  RunOptions run;
};

/// A workload's graph, as a director sees it.
struct TimedGraph {
  std::span<const Lap> sources;
  WindowSpec window{};
  std::size_t sinks = 1;
  std::size_t other_threads = 0;  ///< that work for the graph, and are not its runner's

  /// So slow that every tuple can get a latency stamp without that showing.
  bool stamps_all = false;

  std::function<Runner(const Terminals&)> start;
};

/// Keeps a graph running, and sends one stretch after another through it.
class Director {
 public:
  Director(const TimedGraph& graph, const Settings& settings);
  Director(const Director&) = delete;
  Director& operator=(const Director&) = delete;
  ~Director() { meters_.watch({}); }

  // Each of these returns once the graph has drained, and throws what a node threw.

  void fill_count_windows();
  const Stretch& send_count(std::uint64_t tuples, const Pace& pace);
  const Stretch& send_one_lap_and_end(const Pace& pace);

  /// Sends ever larger bursts, until one has kept every core busy and was long enough to be timed.
  /// Returns that one, or null if the input's times cannot take so many laps.
  const Stretch* calibrate(const Schedule& schedule);

  /// Sends rounds for as long as `warm_up` wants them, and in all a multiple of `period` tuples.
  void warm(WarmUp& warm_up, const Schedule& schedule, double period);

  /// Until then it decides nothing, since the rounds so far were not at the trial's pace.
  void release_manager() noexcept { runner_.release_manager(); }

  /// Ends near `duration` however slow the kernel and however much the channels hold, because it
  /// sends no more than the graph was seen to work off in that time. Calibrate it first.
  const Stretch& send_for(Nanos duration, const Pace& pace);

  /// Sends some tuples to see what they take of the static allocator, if there is one, and then
  /// reserves that for `tuples`. A fair sample needs at least `least_sample`.
  void prepare_static_memory(std::uint64_t tuples, const Pace& pace, double least_sample);

  /// Stops the graph, so that what its nodes wrote can be read.
  Sent stop();

  [[nodiscard]] const Meters& meters() const noexcept { return meters_; }
  [[nodiscard]] const TrialMemory& memory() const noexcept { return memory_; }
  [[nodiscard]] const RunOptions& run_options() const noexcept { return run_; }
  [[nodiscard]] std::uint64_t late_rows() const noexcept { return late_rows_; }

 private:
  [[nodiscard]] std::uint64_t tuples_sent() const noexcept;
  Terminals terminals(bool stamps_all);
  Stretch& add_stretch();
  Stretch& begin(const Pace& pace, std::optional<Nanos> duration, std::uint64_t tuples);
  const Stretch& end(Stretch& stretch);
  void run_round(Stretch& stretch, std::uint64_t budget, Round::Kind kind = Round::Kind::send);
  [[nodiscard]] Progress progress() const;
  [[nodiscard]] std::optional<std::uint64_t> offered_so_far(const Stretch& stretch) const;
  void set_first_dues(Stretch& stretch) const;
  const Stretch& send_burst(double tuples);
  [[nodiscard]] Nanos expected_length(const Schedule& schedule) const;
  [[nodiscard]] double tuples_to_spare() const;

  std::span<const Lap> sources_;
  std::size_t sinks_;
  RunOptions run_;
  std::uint64_t all_rows_ = 0;
  std::deque<Supply> supplies_;  // before the meters, so that they are part of the baseline
  Meters meters_;
  TrialMemory memory_;
  std::atomic<std::uint64_t> late_rows_{0};
  std::deque<Stretch> stretches_;
  std::deque<Round> rounds_ = std::deque<Round>(1);  // the last is yet to be ordered
  std::atomic<const Stretch*> current_{nullptr};
  Sent sent_;
  std::uint64_t filling_tuples_ = 0;

  double capacity_ = 0;  // tuples a nanosecond
  double tuples_per_result_ = 0;

  Runner runner_;  // last, so that its threads are gone before anything that they use
};

}  // namespace headrace::detail
