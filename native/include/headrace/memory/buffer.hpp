#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

namespace headrace::detail {

/// A growing array of a user's type. Unlike `std::vector`, it is an array for `bool` too.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    clear();
    if (first_ != nullptr) std::allocator<T>().deallocate(first_, capacity());
  }

  template <class Value>
  void push_back(Value&& value) {
    if (end_ == limit_) [[unlikely]] {
      move_to_new_array(0, std::max<std::size_t>(2 * size(), 4));
    }
    std::construct_at(end_, std::forward<Value>(value));
    ++end_;
  }

  template <class Source, class Function>
  void append_mapped(std::span<const Source> sources, Function&& function) {
    if (size() + sources.size() > capacity()) move_to_new_array(0, size() + sources.size());
    // A local end stays in a register; the member would be stored for every item.
    T* end = end_;
    try {
      for (const Source& source : sources) {
        std::construct_at(end, std::invoke(function, source));
        ++end;
      }
    } catch (...) {
      end_ = end;
      throw;
    }
    end_ = end;
  }

  void drop_front(std::size_t count) {
    if constexpr (std::is_move_assignable_v<T>) {
      T* const kept_end = std::move(first_ + count, end_, first_);
      std::destroy(kept_end, std::exchange(end_, kept_end));
    } else {
      move_to_new_array(count, capacity());
    }
  }

  void clear() noexcept { std::destroy(first_, std::exchange(end_, first_)); }

  [[nodiscard]] const T* data() const noexcept { return first_; }
  [[nodiscard]] std::size_t size() const noexcept {
    return static_cast<std::size_t>(end_ - first_);
  }
  [[nodiscard]] std::span<const T> view() const noexcept { return {first_, end_}; }

 private:
  [[nodiscard]] std::size_t capacity() const noexcept {
    return static_cast<std::size_t>(limit_ - first_);
  }

  [[gnu::noinline]] void move_to_new_array(std::size_t dropped, std::size_t capacity) {
    Buffer moved;
    moved.first_ = moved.end_ = std::allocator<T>().allocate(capacity);
    moved.limit_ = moved.first_ + capacity;
    moved.end_ = std::uninitialized_move(first_ + dropped, end_, moved.first_);
    swap(moved);
  }

  void swap(Buffer& other) noexcept {
    std::swap(first_, other.first_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  T* first_ = nullptr;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

}  // namespace headrace::detail
