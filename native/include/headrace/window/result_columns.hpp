#pragma once

#include <cstddef>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// The keys, positions and stamps of results that are yet to be sent.
class ResultColumns {
 public:
  static constexpr std::size_t kCapacity = 1024;

  /// The results to come are caused by the rows of `batch`.
  void caused_by(const Batch& batch) noexcept {
    row_stamps_ = batch.stamps;
    stamp_ = batch.stamp;
  }

  /// For a loop that adds many results: a copy of all that it needs, which can stay in registers.
  struct Cursor {
    void add(KeyId key, Position position, std::size_t row) noexcept {
      keys[size] = key;
      positions[size] = position;
      if (row_stamps != nullptr) stamps[size] = row_stamps[row];
      ++size;
    }

    KeyId* keys;
    Position* positions;
    Stamp* stamps;
    const Stamp* row_stamps;
    std::size_t size;
  };

  Cursor cursor() noexcept {
    return {keys_.data(), positions_.data(), stamps_.data(), row_stamps_, size_};
  }
  void advance_to(const Cursor& cursor) noexcept { size_ = cursor.size; }

  /// `row` is the row of that batch that caused this result.
  void add(KeyId key, Position position, std::size_t row) noexcept {
    cursor().add(key, position, row);
    ++size_;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Puts the keys and positions as the next stage of `task` expects them.
  void relabel(const WindowTask& task) noexcept;

  /// Empties the columns into a batch, which is valid until the next `add`.
  template <class T>
  Batch take(const T* values, std::size_t key_limit) noexcept {
    Batch batch{.keys = keys_.data(),
                .positions = positions_.data(),
                .stamps = row_stamps_ != nullptr ? stamps_.data() : nullptr,
                .key_limit = static_cast<KeyId>(key_limit),
                .stamp = stamp_};
    batch.set_tuples(values, size_);
    size_ = 0;
    return batch;
  }

 private:
  std::size_t size_ = 0;
  const Stamp* row_stamps_ = nullptr;
  Stamp stamp_;
  std::vector<KeyId> keys_ = std::vector<KeyId>(kCapacity);
  std::vector<Position> positions_ = std::vector<Position>(kCapacity);
  std::vector<Stamp> stamps_ = std::vector<Stamp>(kCapacity);
};

}  // namespace headrace::detail
