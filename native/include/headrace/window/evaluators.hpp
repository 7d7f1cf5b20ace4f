#pragma once

// The three ways to keep the open windows of one key. For each of them, `open` starts a window,
// `add` puts a row into all that are open, and `close` ends the oldest and returns its result.

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "headrace/memory/buffer.hpp"
#include "headrace/memory/fifo.hpp"

namespace headrace::detail {

/// Keeps one slice of rows per open window, and merges slices with two stacks: constant time per
/// row and per window, whatever the overlap. Nothing is ever subtracted, so a huge or infinite
/// value leaves no trace in later windows.
template <class Aggregate>
struct TwoStacks {
  using Input = typename Aggregate::Input;
  using Output = typename Aggregate::State;
  static constexpr bool kMayBeSlow = false;

  struct Key {
    Output newest{};  // the slice that takes rows
    Output back{};    // the merge of the slices after the front ones
    [[no_unique_address]] Fifo<Output> slices;
    std::uint32_t front = 0;  // this many slices hold their merge with all later front ones
  };

  void open(Key& key, std::uint32_t already_open, std::uint32_t overlap) {
    if (already_open == 0) return;
    aggregate.merge(key.back, key.newest);
    key.slices.push(std::exchange(key.newest, Output{}), overlap);
  }

  void add(Key& key, const Input& row) { aggregate.add(key.newest, row); }

  Output close(Key& key) {
    if (key.front == 0) {
      if (key.slices.size() == 0) return std::exchange(key.newest, Output{});
      flip(key);
    }
    --key.front;
    Output result = key.slices.pop();
    aggregate.merge(result, key.back);
    aggregate.merge(result, key.newest);
    return result;
  }

  static void prefetch(const Key& key)
    requires requires { Aggregate::kRowsAreStates; }
  {
    key.slices.prefetch_oldest();
  }

  void flip(Key& key) {
    Output later{};
    key.slices.backwards([&](Output& slice) {
      aggregate.merge(slice, later);
      later = slice;
    });
    key.front = key.slices.size();
    key.back = Output{};
  }

  [[no_unique_address]] Aggregate aggregate;
};

/// Updates the result of every open window with each row: WindFlow's incremental way.
template <class Aggregate>
struct Incremental {
  using Input = typename Aggregate::Input;
  using Output = typename Aggregate::State;
  using Key = Fifo<Output>;
  static constexpr bool kMayBeSlow = false;

  void open(Key& key, std::uint32_t /*already_open*/, std::uint32_t overlap) {
    key.push(Output{}, overlap);
  }

  void add(Key& key, const Input& row) {
    key.backwards([&](Output& state) { aggregate.add(state, row); });
  }

  Output close(Key& key) { return key.pop(); }

  [[no_unique_address]] Aggregate aggregate;
};

/// Archives the rows, and hands the function each whole window: WindFlow's non-incremental way.
template <class Row, class Function>
struct Whole {
  using Input = Row;
  using Output = std::remove_cvref_t<std::invoke_result_t<Function&, std::span<const Row>>>;
  static constexpr bool kMayBeSlow = true;

  struct Key {
    Buffer<Row> archive;
    std::size_t dropped = 0;   // rows that have left the archive
    Fifo<std::size_t> starts;  // of the open windows, counting dropped rows too
  };

  void open(Key& key, std::uint32_t /*already_open*/, std::uint32_t overlap) {
    key.starts.push(key.dropped + key.archive.size(), overlap);
  }

  void add(Key& key, const Row& row) { key.archive.push_back(row); }

  Output close(Key& key) {
    Output result = function(key.archive.view().subspan(key.starts.pop() - key.dropped));
    const std::size_t expired =
        key.starts.size() != 0 ? key.starts[0] - key.dropped : key.archive.size();
    // Waiting until half has expired moves each row about once.
    if (2 * expired >= key.archive.size()) {
      key.archive.drop_front(expired);
      key.dropped += expired;
    }
    return result;
  }

  [[no_unique_address]] Function function;
};

}  // namespace headrace::detail
