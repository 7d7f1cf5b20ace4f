#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"
#include "headrace/window/result_columns.hpp"
#include "headrace/window/task.hpp"
#include "headrace/window/timers.hpp"

namespace headrace::detail {

/// The one window operator. It takes rows that have positions and are in order within each key,
/// and tells its evaluator where windows open and close. A window opens with its first row, so an
/// empty one costs nothing.
template <class Evaluator>
class WindowOperator final : public Node {
  using Input = typename Evaluator::Input;

 public:
  WindowOperator(const WindowTask& task, Evaluator evaluator)
      : task_(task),
        by_time_(task.windows.axis() == Axis::time),
        lookahead_(by_time_ ? 0 : task.mappers),
        overlap_(static_cast<std::uint32_t>(task.windows.overlap())),
        evaluator_(std::move(evaluator)) {}

  void process(const Batch& batch) override {
    if (batch.key_limit > keys_.size()) keys_.resize(batch.key_limit);
    columns_.caused_by(batch);
    Key* const keys = keys_.data();
    const KeyId* const ids = batch.keys;
    const Position* const positions = batch.positions;
    const auto rows = batch.tuples_as<Input>();
    if constexpr (requires { evaluator_.prefetch(keys->state); }) {
      // Each of these rows is a slice that ends a window. Their cache misses had better overlap.
      for (std::size_t row = 0; row < rows.size(); ++row)
        evaluator_.prefetch(keys[batch.key_at(row)].state);
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const KeyId id = ids != nullptr ? ids[row] : 0;
      Key& key = keys[id];
      if (positions[row] >= key.quiet_until) {
        cross_bounds(id, key, positions[row], rows[row], row);
      } else if (key.open != 0) {
        evaluator_.add(key.state, rows[row]);
      }
    }
    flush();
  }

  void on_watermark(Position time, Stamp stamp) override {
    columns_.caused_by({.stamp = stamp});
    while (timers_.take_due(time, due_)) {
      for (const KeyId id : due_) {
        Key& key = keys_[id];
        close_outside_a_batch(id, time);
        key.has_timer = key.open != 0;
        if (key.has_timer) timers_.set(id, key.next_end);
      }
    }
    flush();
    Node::on_watermark(time, stamp);
  }

  void finish() override {
    if (by_time_ || task_.emits_partial) {
      columns_.caused_by({});
      for (KeyId id = 0; id < keys_.size(); ++id) {
        close_outside_a_batch(id, std::numeric_limits<Position>::max());
      }
      flush();
    }
    Node::finish();
  }

 private:
  /// A slow function's results are sent after about this much work, not at the end of the batch.
  static constexpr Nanos kLongestHold = 100 * kMicrosecond;
  static constexpr std::uint32_t kWindowsPerTiming = 64;

  struct Key {
    Position quiet_until = kBeforeAll;  // a row before this opens and closes nothing
    std::uint32_t open = 0;
    bool has_timer = false;
    typename Evaluator::Key state;
    Position next_start = kBeforeAll;  // of the first window not yet opened
    Position next_end = 0;             // of the oldest open window
  };

  void cross_bounds(KeyId id, Key& key, Position at, const Input& tuple, std::size_t row) {
    if (key.open != 0 && key.next_end <= at) [[unlikely]] {
      close_before(id, at, row);
    }
    if (at >= key.next_start) open_windows(id, key, at);
    if (key.open != 0) evaluator_.add(key.state, tuple);
    // A count window closes on its last row: the next that we can get lies beyond it.
    close_windows(id, key, at + lookahead_, row);
    key.quiet_until =
        key.open != 0 ? std::min(key.next_start, key.next_end - lookahead_) : key.next_start;
  }

  void open_windows(KeyId id, Key& key, Position at) {
    const Windows& windows = task_.windows;
    if (key.next_start <= at - windows.length()) key.next_start = windows.first_start(id, at);
    for (; key.next_start <= at; key.next_start += windows.slide()) {
      if (key.open == 0 && !start_first_window(id, key)) continue;
      evaluator_.open(key.state, key.open, overlap_);
      ++key.open;
    }
  }

  bool start_first_window(KeyId id, Key& key) {
    if (task_.within && !task_.within->hold(id, key.next_start)) return false;
    key.next_end = key.next_start + task_.windows.length();
    if (by_time_ && !std::exchange(key.has_timer, true)) timers_.set(id, key.next_end);
    return true;
  }

  /// Closes the windows that end at or before `until`.
  [[gnu::always_inline]] void close_windows(KeyId id, Key& key, Position until, std::size_t row) {
    while (key.open != 0 && key.next_end <= until) {
      const bool timed = Evaluator::kMayBeSlow && windows_closed_++ % kWindowsPerTiming == 0;
      const Nanos start = timed ? now() : 0;
      values_.push_back(evaluator_.close(key.state));
      if (timed) {
        const auto fit = static_cast<std::size_t>(kLongestHold / (now() - start + 1));
        results_per_send_ = std::min(fit, ResultColumns::kCapacity);
      }
      columns_.add(id, key.next_end - 1, row);
      key.next_end += task_.windows.slide();
      --key.open;
      if (columns_.size() >= results_per_send_) flush();
    }
  }

  [[gnu::noinline]] void close_before(KeyId id, Position until, std::size_t row) {
    close_windows(id, keys_[id], until, row);
  }

  void close_outside_a_batch(KeyId id, Position until) { close_before(id, until, 0); }

  [[gnu::noinline]] void send_results() {
    columns_.relabel(task_);
    out().send(columns_.take(values_.data(), keys_.size() * task_.key_replicas));
    values_.clear();
  }

  void flush() {
    if (columns_.size() != 0) send_results();
  }

  const WindowTask task_;
  const bool by_time_;
  const Position lookahead_;
  const std::uint32_t overlap_;
  Evaluator evaluator_;
  std::vector<Key> keys_;
  Timers timers_;
  std::vector<KeyId> due_;
  ResultColumns columns_;
  Buffer<typename Evaluator::Output> values_;
  std::size_t results_per_send_ = ResultColumns::kCapacity;
  std::uint32_t windows_closed_ = 0;
};

}  // namespace headrace::detail
