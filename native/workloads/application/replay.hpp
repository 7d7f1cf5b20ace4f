#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "application/built_application.hpp"
#include "trial/timed_sink.hpp"

namespace headrace::detail {

/// An untimed run of an application's graph under `seq`.
class Replay {
 public:
  /// Sources beyond `laps` have no rows. It borrows all three.
  Replay(BuiltApplication& application, std::span<const Lap> laps, const ResultTaker& take);

  /// Returns once the results of each source's first `tuples` have been taken.
  void send_up_to(std::vector<std::uint64_t> tuples);

  /// Ends the input, which closes all windows. Returns the number of late rows.
  std::uint64_t end();

 private:
  class Source;
  class Sink;

  struct Leg {
    Event ordered;                      // the next two are valid once this is set
    std::vector<std::uint64_t> tuples;  // empty for the end
    Leg* next = nullptr;
    Event drained;
  };

  GraphPlan plan_of(BuiltApplication& application, std::span<const Lap> laps,
                    const ResultTaker& take);

  std::atomic<std::uint64_t> late_rows_{0};
  std::deque<Leg> legs_ = std::deque<Leg>(1);  // the last is yet to be ordered
  GraphPlan plan_;
  Runner runner_ = plan_.start();
};

}  // namespace headrace::detail
