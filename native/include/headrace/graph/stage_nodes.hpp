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
#include "headrace/memory/buffer.hpp"

namespace headrace::detail {

template <class Function, class T>
using ResultOf = std::remove_cvref_t<std::invoke_result_t<Function&, const T&>>;

template <class T, class Function>
class MapNode final : public Node {
 public:
  explicit MapNode(Function function) : function_(std::move(function)) {}

  void process(const Batch& batch) override {
    mapped_.append_mapped(batch.tuples_as<T>(), function_);
    send_mapped(batch);
  }

  bool process_rows(const Batch& batch, std::span<const RowIndex> rows) override {
    // The other columns would need a copy all the same.
    if (batch.keys != nullptr || batch.positions != nullptr || batch.stamps != nullptr)
      return false;
    const T* const tuples = batch.tuples_as<T>().data();
    mapped_.append_mapped(rows, [this, tuples](RowIndex row) -> decltype(auto) {
      return std::invoke(function_, tuples[row]);
    });
    send_mapped(batch);
    return true;
  }

 private:
  void send_mapped(Batch result) {
    result.set_tuples(mapped_.data(), mapped_.size());
    out().send(result);
    mapped_.clear();
  }

  Function function_;
  Buffer<ResultOf<Function, T>> mapped_;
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
    std::size_t kept = 0;
    // Writing every row's index and counting only some leaves no branch to miss.
    for (RowIndex row = 0; row < tuples.size(); ++row) {
      rows[kept] = row;
      kept += static_cast<std::size_t>(static_cast<bool>(std::invoke(keeps_, tuples[row])));
    }
    if (kept == tuples.size()) {
      out().send(batch);
    } else {
      out().send_rows(batch, {rows, kept});
    }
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
    times_.append_mapped(batch.tuples_as<T>(), [this](const T& tuple) {
      return static_cast<Position>(std::invoke(time_of_, tuple));
    });
    Batch timed = batch;
    timed.positions = times_.data();
    out().send(timed);
    times_.clear();
  }

 private:
  TimeOf time_of_;
  Buffer<Position> times_;
};

}  // namespace headrace::detail
