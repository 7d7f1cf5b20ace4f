#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "headrace/memory/buffer.hpp"
#include "headrace/pattern/key_dictionary.hpp"
#include "headrace/pattern/query.hpp"
#include "headrace/window/sessions.hpp"

namespace headrace {

/// The key of a stream that has none.
struct NoKey {
  bool operator==(const NoKey&) const = default;
};

/// The result of one window, which holds the rows or the times from `start` up to `end`.
template <class Key, class Value>
struct Result {
  Key key;
  std::int64_t start;
  std::int64_t end;
  Value value;
};

template <class T>
class Stream;

/// The results of a window stage.
template <class Key, class Value>
using Job = Stream<Result<Key, Value>>;

namespace detail {

/// Turns a window operator's tuples, which are `Value`s or `Session`s of them, into `Result`s.
template <class Key, class Value, bool kSessions>
class ResultDecoder final : public Node {
  static constexpr bool kKeyed = !std::same_as<Key, NoKey>;

 public:
  /// Both pointers are null if there is no key.
  ResultDecoder(Deliveries* dictionary, Deliveries::Decoder* own, const WindowSpec& window)
      : keys_(dictionary), own_(own), window_(window) {}

  void process(const Batch& batch) override {
    for (std::size_t row = 0; row < batch.size; ++row) {
      const Position end = batch.positions[row] + 1;
      if constexpr (kSessions) {
        const auto& session = batch.tuples_as<Session<Value>>()[row];
        results_.push_back(
            Result<Key, Value>{key_of(batch.keys[row]), session.start, end, session.value});
      } else {
        results_.push_back(Result<Key, Value>{key_of(batch.keys[row]), end - window_.length, end,
                                              batch.tuples_as<Value>()[row]});
      }
    }
    Batch decoded = batch;
    decoded.set_tuples(results_.data(), results_.size());
    out().send(decoded);
    results_.clear();
  }

  void on_watermark(Position time, Stamp stamp) override {
    if (kKeyed && window_.axis == Axis::time) own_->reach(time);
    Node::on_watermark(time, stamp);
  }

 private:
  [[nodiscard]] Key key_of([[maybe_unused]] KeyId id) const {
    if constexpr (kKeyed) {
      return static_cast<const KeyDictionary<Key>*>(keys_)->key_of(id);
    } else {
      return {};
    }
  }

  const Deliveries* keys_;
  Deliveries::Decoder* own_;
  const WindowSpec window_;
  Buffer<Result<Key, Value>> results_;
};

}  // namespace detail
}  // namespace headrace

template <>
struct std::hash<headrace::NoKey> {
  std::size_t operator()(headrace::NoKey /*key*/) const noexcept { return 0; }
};
