#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "headrace/graph/outgoing.hpp"

namespace headrace {
namespace detail {
template <class T, class Function>
class FunctionSource;
template <class T, class Result, class Function>
class SendingNode;
template <class T, class KeyOf, class State, class Result, class Function>
class StateNode;
}  // namespace detail

/// What a source, a `flat_map` or keyed state sends its tuples to. When the run stops early, its
/// calls throw something that is no `std::exception`; let it pass.
template <class T>
class Sender {
 public:
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender() = default;

  void send(T tuple) {  // NOLINT(performance-unnecessary-value-param): it is moved if it can be
    tuples_.push(std::move(tuple));
  }

  /// Sends the tuples that wait for their batch to fill. Call it before waiting for more input.
  void flush() { tuples_.flush(); }

  /// For a source that has nothing to send: moves its watermark as a tuple with this time would.
  void advance_to(std::int64_t time) {
    if (source_ == nullptr) throw std::logic_error("only a source can call advance_to()");
    flush();
    source_->watermark(time, {});
  }

 private:
  template <class, class>
  friend class detail::FunctionSource;
  template <class, class, class>
  friend class detail::SendingNode;
  template <class, class, class, class, class>
  friend class detail::StateNode;

  explicit Sender(detail::Output& stage) : tuples_(stage) {}
  Sender(detail::Output& source, std::size_t block) : source_(&source), tuples_(source, block) {}

  detail::Output* source_ = nullptr;
  detail::Outgoing<T> tuples_;
};

}  // namespace headrace
