#pragma once

// What a trial's driver, its sources and its sinks tell each other.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "headrace/meter/histogram.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/platform/futex.hpp"
#include "trial/meters.hpp"
#include "trial/schedule.hpp"
#include "trial/timetable.hpp"

namespace headrace::detail {

inline constexpr std::uint64_t kEndless = std::numeric_limits<std::uint64_t>::max();

struct alignas(kFalseSharingRange) SourceRecord {
  std::uint64_t tuples = 0;
  std::uint64_t dropped = 0;  ///< under a trace
  Nanos planned = 0;          ///< how long a paced source should take
  Nanos stopped = 0;          ///< when it last stopped sending
  bool sent_all = true;       ///< that was due
  Histogram lag;
  TurnProgress turn;             ///< of the latest one
  std::optional<Nanos> own_cpu;  ///< for making and pacing its tuples, if they are paced
};

struct alignas(kFalseSharingRange) SinkRecord {
  std::uint64_t results = 0;
  std::array<Histogram, 2> latency;  ///< of tuples due in the first and in the second half
  Histogram transit;
  Histogram window_latency;  ///< from the end of a time window

  void merge(const SinkRecord& other) {
    results += other.results;
    latency[0].merge(other.latency[0]);
    latency[1].merge(other.latency[1]);
    transit.merge(other.transit);
    window_latency.merge(other.window_latency);
  }
};

/// A span of time at one pace, measured from its first tuple to its last result.
struct Phase {
  Pace pace;
  std::optional<Nanos> duration;
  std::uint64_t tuples = kEndless;
  std::uint64_t tuples_before = 0;  ///< of all earlier phases

  /// Of each source that has rows, at a rate or in a replay.
  std::map<std::size_t, Timetable> timetables;

  /// Then each round is a turn, and `start` and `duration` are those of the latest.
  bool is_in_turns = false;

  std::once_flag started;
  std::atomic<Nanos> start{0};  ///< set by the first source to begin

  std::vector<SourceRecord> sources;
  std::vector<SinkRecord> sinks;
  Reading reading;  ///< when the graph last ran dry

  Nanos stopped = 0;  ///< how long the process stood still, as the driver saw it

  // Set by the driver at the end.
  SinkRecord sink;  ///< all sinks together
  std::vector<ThreadReport> threads;
  std::uint64_t late_rows = 0;
  std::vector<ManagerEvent> manager_events;

  [[nodiscard]] std::uint64_t tuples_sent() const noexcept {
    std::uint64_t sent = 0;
    for (const SourceRecord& source : sources) sent += source.tuples;
    return sent;
  }

  [[nodiscard]] double tuples_per_nanosecond() const noexcept {
    return static_cast<double>(tuples_sent()) / static_cast<double>(reading.wall);
  }

  [[nodiscard]] Nanos end_of_sending() const {
    return std::ranges::max_element(sources, {}, &SourceRecord::stopped)->stopped;
  }

  [[nodiscard]] Nanos last_drain() const { return reading.last.time - end_of_sending(); }
};

/// One order to the sources, after which the graph drains. A phase takes one or a few.
struct Round {
  /// Sources do not end their input unless they read it once, since closing all the windows that
  /// are still open is no part of a steady stream's work.
  enum class Kind : std::uint8_t { send, fill_count_windows, send_and_end };

  Event ordered;  ///< the fields below are valid once this is set
  Kind kind = Kind::send;
  Phase* phase = nullptr;
  std::uint64_t budget = 0;  ///< of tuples, for all sources and the whole phase so far
  Round* next = nullptr;

  std::atomic<std::size_t> drained_sinks{0};
  Event drained;
};

}  // namespace headrace::detail
