#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "headrace/platform/clock.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// How far a workload has come.
struct Progress {
  std::uint64_t tuples = 0;
  std::optional<std::uint64_t> offered{};
  std::optional<std::size_t> nonblocking_channels{};
};

/// The running totals at one time. A sample is what changed from one snapshot to the next.
struct Snapshot {
  Nanos time = 0;
  Nanos cpu = 0;
  double counted_joules = 0;
  std::optional<std::int64_t> resident_bytes{};
  Progress progress{};
};

/// Nothing if the trial is not to be sampled.
std::optional<Nanos> sampling_interval(const Settings& settings);

/// Snapshots at even intervals. When there are too many, it keeps every other one and slows down.
class Timeline {
 public:
  static constexpr std::size_t kMostSamples = 10'000;

  Timeline(Nanos interval, const Snapshot& first);

  /// When the next snapshot should be taken.
  [[nodiscard]] Nanos due() const noexcept { return due_; }
  void add(const Snapshot& snapshot);

  /// All snapshots and `last`. A remainder of under half an interval joins the sample before it.
  [[nodiscard]] std::vector<Snapshot> ending_with(const Snapshot& last) const;

 private:
  Nanos interval_;
  Nanos due_;
  std::vector<Snapshot> snapshots_;
};

/// A row for each sample. Unless `energy_is_measured`, power is estimated for `cores` CPUs.
Report::Table samples_between(const std::vector<Snapshot>& snapshots, bool energy_is_measured,
                              std::size_t cores);

}  // namespace headrace::detail
