#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"

namespace headrace {
namespace detail {
template <class T, class Function>
class FunctionSource;
}  // namespace detail

/// What a source function sends its tuples to. When the run stops early, `send` and `flush` throw
/// something that is no `std::exception`; let it pass.
template <class T>
class Sender {
 public:
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender() = default;

  void send(T tuple) {  // NOLINT(performance-unnecessary-value-param): it is moved if it can be
    tuples_.push_back(std::move(tuple));
    if (tuples_.size() >= block_) flush();
  }

  /// Sends the tuples that wait for their batch to fill. Call it before waiting for more input.
  void flush() {
    out_.throw_if_cancelled();
    detail::Batch batch;
    batch.set_tuples(tuples_.data(), tuples_.size());
    out_.send(batch);
    tuples_.clear();
  }

 private:
  template <class, class>
  friend class detail::FunctionSource;

  Sender(detail::Output& out, std::size_t block) : out_(out), block_(block) {}

  detail::Output& out_;
  std::size_t block_;
  detail::Buffer<T> tuples_;
};

namespace detail {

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
      Batch batch;
      batch.set_tuples(&tuples_[first], std::min(block_, tuples_.size() - first));
      out().send(batch);
    }
  }

 private:
  std::span<const T> tuples_;
  std::size_t block_;
};

}  // namespace detail
}  // namespace headrace
