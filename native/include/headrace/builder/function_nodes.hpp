#pragma once

// The nodes that call a user's sources, sinks, and functions with a `Sender`.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>

#include "headrace/builder/sender.hpp"
#include "headrace/graph/read_ahead.hpp"

namespace headrace::detail {

template <class T, class Function>
class FunctionSource final : public Node {
 public:
  FunctionSource(Function function, std::size_t index, std::size_t block)
      : function_(std::move(function)), index_(index), sender_(out(), block) {}

  void generate() override {
    function_(sender_, index_);
    sender_.flush();
  }

 private:
  Function function_;
  std::size_t index_;
  Sender<T> sender_;
};

/// Sends an array in place.
template <class T>
class SpanSource final : public Node {
 public:
  SpanSource(std::span<const T> tuples, std::size_t block) : tuples_(tuples), block_(block) {}

  void generate() override {
    for (std::size_t first = 0; first < tuples_.size(); first += block_) {
      Batch batch{.ahead = block_ > 1 ? &ahead_ : nullptr};
      batch.set_tuples(&tuples_[first], std::min(block_, tuples_.size() - first));
      ahead_.start_block(batch.tuples, batch.size * sizeof(T));
      out().send(batch);
    }
  }

 private:
  std::span<const T> tuples_;
  std::size_t block_;
  ReadAhead ahead_;
};

/// `Function` sends any number of results for each tuple.
template <class T, class Result, class Function>
class SendingNode final : public Node {
 public:
  explicit SendingNode(Function function) : function_(std::move(function)) {}

  void process(const Batch& batch) override {
    const auto tuples = batch.tuples_as<T>();
    sender_.tuples_.caused_by(batch);
    LightLoop loop(batch, tuples.size());
    for (std::size_t row = 0; row < tuples.size(); ++row) {
      loop.fetch();
      sender_.tuples_.caused_by_row(row);
      function_(tuples[row], sender_);
    }
    sender_.flush();
  }

 private:
  Function function_;
  Sender<Result> sender_{out()};
};

template <class T, class Function>
class FunctionSink final : public Node {
 public:
  explicit FunctionSink(Function function) : function_(std::move(function)) {}

  void process(const Batch& batch) override {
    for (const T& tuple : batch.tuples_as<T>()) {
      if constexpr (std::invocable<Function&, const T&>) {
        std::invoke(function_, tuple);
      } else {
        std::invoke(function_, T(tuple));
      }
    }
  }

 private:
  Function function_;
};

/// Each node gets a copy of `function`.
template <class AnyNode, class Function>
std::function<NodePtr()> factory_of(Function function) {
  return
      [function = std::move(function)]() -> NodePtr { return std::make_unique<AnyNode>(function); };
}

}  // namespace headrace::detail
