#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "headrace/pattern/window_plan.hpp"
#include "trial/lap.hpp"
#include "trial/reference.hpp"
#include "trial/stretch.hpp"
#include "trial/supply.hpp"
#include "trial/timed_sink.hpp"

namespace headrace::detail {

/// Keeps a query's graph running, and sends one stretch after another through it.
class Director {
 public:
  /// `query` lacks its source, its sink and its count of late rows.
  Director(Query query, std::span<const Lap> sources, ResultTaker take_results, bool stamps_all,
           const Settings& settings);

  // Each of these returns once the graph has drained, and throws what a node threw.

  void fill_count_windows();
  const Stretch& send_count(std::uint64_t tuples, const Pace& pace);
  const Stretch& send_one_lap_and_end(const Pace& pace);

  /// Ends near `duration` however slow the kernel and however much the channels hold, because it
  /// sends no more than the graph was seen to work off in that time.
  const Stretch& send_for(Nanos duration, const Pace& pace);

  /// Stops the graph, so that what its nodes wrote can be read.
  Sent stop();

  [[nodiscard]] const Meters& meters() const noexcept { return meters_; }
  [[nodiscard]] std::uint64_t late_rows() const noexcept { return late_rows_; }
  [[nodiscard]] std::uint64_t tuples_sent() const noexcept;

 private:
  Query complete(Query query, ResultTaker take_results, bool stamps_all);
  Stretch& add_stretch();
  Stretch& begin(const Pace& pace);
  const Stretch& end(Stretch& stretch);
  void run_round(Stretch& stretch, std::uint64_t budget, Round::Kind kind = Round::Kind::send);
  void calibrate(Nanos duration);

  std::span<const Lap> sources_;
  std::uint64_t all_rows_ = 0;
  std::deque<Supply> supplies_;  // before the meters, so that they are part of the baseline
  Meters meters_;
  std::atomic<std::uint64_t> late_rows_{0};
  std::deque<Stretch> stretches_;
  std::deque<Round> rounds_ = std::deque<Round>(1);  // the last is yet to be ordered
  Sent sent_;
  std::uint64_t filling_tuples_ = 0;

  std::optional<double> capacity_;  // tuples a nanosecond
  double tuples_for_a_wave_ = 1;    // of results, one from each core

  WindowPlan plan_;
  Runner runner_;  // last, so that its threads are gone before anything that they use
};

}  // namespace headrace::detail
