#pragma once

// Nodes that apply a user's function to each tuple.

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/graph/read_ahead.hpp"
#include "headrace/memory/buffer.hpp"

namespace headrace::detail {

template <class Function, class T>
using ResultOf = std::remove_cvref_t<std::invoke_result_t<Function&, const T&>>;

/// The compiler often leaves `std::invoke` out of line, and the function with it.
template <class Function, class T>
[[gnu::always_inline]] inline decltype(auto) call(Function& function, const T& tuple) {
  if constexpr (std::is_member_pointer_v<Function>) {
    return std::invoke(function, tuple);
  } else {
    return function(tuple);
  }
}

/// Tells a function that moves its rows into their lap. Any other need not know.
template <class Function>
void start_lap_of([[maybe_unused]] Function& function, [[maybe_unused]] LapStart lap) {
  if constexpr (requires { function.start_lap(lap); }) function.start_lap(lap);
}

/// The keys, times and stamps of some rows of a batch.
class ChosenColumns {
 public:
  /// `batch` with these in place of its own, which last until the next call.
  Batch of(Batch batch, std::span<const RowIndex> rows);

 private:
  std::vector<KeyId> keys_;
  std::vector<Position> positions_;
  std::vector<Stamp> stamps_;
};

template <class T, class Function>
class MapNode final : public Node {
 public:
  explicit MapNode(Function function) : function_(std::move(function)) {}

  void process(const Batch& batch) override {
    LightLoop loop(batch, batch.size);
    mapped_.append_mapped(batch.tuples_as<T>(), [&](const T& tuple) -> decltype(auto) {
      loop.fetch();
      return call(function_, tuple);
    });
    send_mapped(batch);
  }

  bool process_rows(const Batch& batch, std::span<const RowIndex> rows) override {
    const T* const tuples = batch.tuples_as<T>().data();
    HeavyLoop loop(batch, rows.size());
    mapped_.append_mapped(rows, [&](RowIndex row) -> decltype(auto) {
      loop.fetch();
      return call(function_, tuples[row]);
    });
    send_mapped(columns_.of(batch, rows));
    return true;
  }

  void on_lap(LapStart lap) override { start_lap_of(function_, lap); }

 private:
  void send_mapped(Batch result) {
    result.set_tuples(mapped_.data(), mapped_.size());
    out().send(result);
    mapped_.clear();
  }

  Function function_;
  Buffer<ResultOf<Function, T>> mapped_;
  ChosenColumns columns_;
};

template <class T, class Function>
NodePtr make_map(Function function) {
  return std::make_unique<MapNode<T, Function>>(std::move(function));
}

template <class T, class Predicate>
class FilterNode final : public Node {
 public:
  explicit FilterNode(Predicate keeps) : keeps_(std::move(keeps)) {}

  void process(const Batch& batch) override {
    if (rows_.size() < batch.size) rows_.resize(batch.size);
    const auto tuples = batch.tuples_as<T>();
    RowIndex* const rows = rows_.data();
    const std::size_t size = batch.size;
    std::size_t kept = 0;
    LightLoop loop(batch, tuples.size());
    // Writing every row's index and counting only some leaves no branch to miss.
#pragma GCC unroll 4
    for (std::size_t row = 0; row < size; ++row) {
      loop.fetch();
      rows[kept] = static_cast<RowIndex>(row);
      kept += static_cast<std::size_t>(static_cast<bool>(call(keeps_, tuples[row])));
    }
    if (kept == tuples.size()) {
      out().send(batch);
    } else {
      out().send_rows(batch, {rows, kept});
    }
  }

  void on_lap(LapStart lap) override {
    start_lap_of(keeps_, lap);
    Node::on_lap(lap);
  }

 private:
  Predicate keeps_;
  std::vector<RowIndex> rows_;
};

/// Takes each row's position from its tuple.
template <class T, class TimeOf>
class TimeNode final : public Node {
 public:
  explicit TimeNode(TimeOf time_of) : time_of_(std::move(time_of)) {}

  void process(const Batch& batch) override {
    LightLoop loop(batch, batch.size);
    times_.append_mapped(batch.tuples_as<T>(), [&](const T& tuple) {
      loop.fetch();
      return static_cast<Position>(call(time_of_, tuple));
    });
    Batch timed = batch;
    timed.positions = times_.data();
    out().send(timed);
    times_.clear();
  }

  void on_lap(LapStart lap) override {
    start_lap_of(time_of_, lap);
    Node::on_lap(lap);
  }

 private:
  TimeOf time_of_;
  Buffer<Position> times_;
};

}  // namespace headrace::detail
