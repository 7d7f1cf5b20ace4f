#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/window/event_time.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

struct WindowSpec {
  Axis axis = Axis::rows;
  Position length = 1;
  Position slide = 1;
  Position origin = 0;    ///< time windows only
  Position lateness = 0;  ///< time windows only
  bool partial = false;   ///< count windows only

  /// Leaves out the time windows that start before `origin`. A trial need not wait for those.
  bool from_origin = false;

  /// Each key's rows are cut where they pause for `length` or more. `slide` is the same.
  bool sessions = false;

  static WindowSpec of_sessions(Position gap) {
    return {.axis = Axis::time, .length = gap, .slide = gap, .sessions = true};
  }

  /// Throws `std::invalid_argument`, naming what is out of range.
  void check() const;

  [[nodiscard]] Windows windows() const;
};

using OperatorFactory = std::function<NodePtr(const WindowTask&)>;

class Deliveries;

/// How each thread folds its own rows into slices of time, for `late_merge`.
struct Slicing {
  std::function<NodePtr(const Windows&, const ClockTask&)> slicer;
  std::function<NodePtr(const Windows&)> merger;  ///< of two slicers or mergers
  const TupleType* second_input = nullptr;        ///< marks what the merger's second input sends

  /// Makes rows for a second stage. It is given the `KeyDictionary`, if the keys are a user's.
  std::function<NodePtr(Deliveries*)> unpacker;

  /// If set, it can do the work of the unpacker, the second stage and the decoder.
  std::function<NodePtr(const Windows&)> finisher;

  // Whether the slicer takes the place of the window's own clock, and of the map before that.
  bool is_clock = false;
  bool is_map = false;
};

/// What is computed over each window: in one go, or from the results of the window's parts.
struct WindowFunction {
  OperatorFactory single;
  OperatorFactory first;   ///< rows to a partial result; empty if the function cannot be split
  OperatorFactory second;  ///< partial results to the window's

  std::optional<Slicing> by_ids{};    ///< of rows with key ids and times, if the function has one
  std::optional<Slicing> one_pass{};  ///< of bare tuples, by a user's own functions
};

/// What to compute, with nothing about how. Each factory is called once for each node it makes.
struct Query {
  using Factory = std::function<NodePtr()>;

  /// `block` tuples at once about fill one message for each receiver.
  using SourceFactory = std::function<NodePtr(std::size_t index, std::size_t block)>;

  using CopyFactory = std::function<NodePtr(std::size_t copy)>;

  struct Stage {
    std::string name;
    Factory make;
  };

  std::size_t sources = 1;
  SourceFactory source;
  std::size_t tuple_bytes = 1;  ///< of the sources
  std::vector<Stage> stages;

  /// If set, gives the rows that leave the last stage their keys and times, on that stage's thread.
  Factory labeller;

  WindowSpec window;
  WindowFunction function;

  /// Gets results whose position is the last one of their window.
  Factory sink;

  /// If set, in place of that: each thread that has results runs a sink of its own. Under
  /// late_merge, copy `i` is on the thread of source `i`, and the copies get the results of time
  /// windows one at a time, in the order of the windows.
  CopyFactory sink_copies;

  /// Under time windows, the rows dropped as late are added here at each barrier and at the end.
  std::atomic<std::uint64_t>* late_rows = nullptr;
};

}  // namespace headrace::detail
