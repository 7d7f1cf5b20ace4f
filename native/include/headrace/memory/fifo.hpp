#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

namespace headrace::detail {

/// A queue small enough to keep one per key. It allocates nothing while it has never been used, and
/// its array is not rounded up, so that many of them share a cache well.
template <class T>
class Fifo {
 public:
  [[nodiscard]] std::uint32_t size() const noexcept { return size_; }

  T& operator[](std::uint32_t index) noexcept {
    index += head_;
    return items_[index < capacity_ ? index : index - capacity_];
  }

  /// `most` is the size that the queue is not expected to pass.
  void push(T item, std::uint32_t most) {
    if (size_ == capacity_) [[unlikely]] {
      grow(most);
    }
    (*this)[size_++] = std::move(item);
  }

  T pop() {
    T item = std::move(items_[head_]);
    head_ = head_ + 1 < capacity_ ? head_ + 1 : 0;
    --size_;
    return item;
  }

  void prefetch_oldest() const noexcept { __builtin_prefetch(items_.get() + head_, 1); }

  /// Calls `visit` on each item from the newest to the oldest.
  template <class Visit>
  void backwards(Visit visit) {
    const std::uint32_t end = head_ + size_;
    T* const items = items_.get();
    for (T* item = items + (end - std::min(end, capacity_)); item != items;) visit(*--item);
    T* const oldest = items + head_;
    for (T* item = items + std::min(end, capacity_); item != oldest;) visit(*--item);
  }

 private:
  [[gnu::noinline]] void grow(std::uint32_t most) {
    const std::uint32_t capacity = std::max(size_ + 1, std::min(std::max(4 * size_, 4U), most));
    auto items = std::make_unique<T[]>(capacity);
    for (std::uint32_t index = 0; index < size_; ++index) items[index] = std::move((*this)[index]);
    items_ = std::move(items);
    capacity_ = capacity;
    head_ = 0;
  }

  std::unique_ptr<T[]> items_;
  std::uint32_t capacity_ = 0;
  std::uint32_t head_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace headrace::detail
