#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"

namespace headrace::detail {

/// Gathers tuples that are made one by one into batches. Each takes its time and its stamp from the
/// row that caused it.
template <class T>
class Outgoing {
 public:
  /// A stage sends its results at the end of each batch of its input, or when it has this many.
  static constexpr std::size_t kMostResults = 4096;

  explicit Outgoing(Output& out, std::size_t block = kMostResults) : out_(out), block_(block) {}

  /// Must follow a `flush`.
  void caused_by(const Batch& batch) noexcept {
    row_times_ = batch.positions;
    row_stamps_ = batch.stamps;
    stamp_ = batch.stamp;
  }

  void caused_by_row(std::size_t row) noexcept { row_ = row; }

  void push(T&& tuple) { push(std::move(tuple), row_times_ != nullptr ? row_times_[row_] : 0); }

  /// `time` is left out if the cause has none.
  void push(T&& tuple, Position time) {
    tuples_.push_back(std::move(tuple));
    if (row_times_ != nullptr) times_.push_back(time);
    if (row_stamps_ != nullptr) [[unlikely]] {
      stamps_.push_back(row_stamps_[row_]);
    }
    if (--room_ == 0) [[unlikely]] {
      flush();
    }
  }

  void flush() {
    out_.throw_if_cancelled();
    Batch batch{.positions = row_times_ != nullptr ? times_.data() : nullptr,
                .stamps = row_stamps_ != nullptr ? stamps_.data() : nullptr,
                .stamp = stamp_};
    batch.set_tuples(tuples_.data(), tuples_.size());
    out_.send(batch);
    tuples_.clear();
    times_.clear();
    stamps_.clear();
    room_ = block_;
  }

 private:
  Output& out_;
  const std::size_t block_;
  std::size_t room_ = block_;
  const Position* row_times_ = nullptr;
  const Stamp* row_stamps_ = nullptr;
  Stamp stamp_;
  std::size_t row_ = 0;
  Buffer<T> tuples_;
  std::vector<Position> times_;
  std::vector<Stamp> stamps_;
};

}  // namespace headrace::detail
