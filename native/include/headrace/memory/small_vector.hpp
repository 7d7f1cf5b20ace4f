#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace headrace {

/// A `std::vector` that holds its first `N` elements in itself, and so allocates only beyond them
/// (Kočička 2019, section 8.3). Moving or swapping one invalidates iterators to inline elements.
template <class T, std::size_t N = 16>
class SmallVector {
  static_assert(N > 0, "without inline room, use std::vector");
  static constexpr bool kMovesSafely = std::is_nothrow_move_constructible_v<T>;

 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = T*;
  using const_iterator = const T*;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;

  // The others delegate to the first, so that the destructor runs if they throw.
  SmallVector() noexcept : data_(room()) {}
  explicit SmallVector(size_type count) : SmallVector() { resize(count); }
  SmallVector(size_type count, const T& value) : SmallVector() { resize(count, value); }
  template <std::input_iterator Iterator>
  SmallVector(Iterator first, Iterator last) : SmallVector() {
    append_range(std::move(first), std::move(last));
  }
  SmallVector(std::initializer_list<T> values) : SmallVector(values.begin(), values.end()) {}
  SmallVector(const SmallVector& other) : SmallVector(other.begin(), other.end()) {}
  // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape)
  SmallVector(SmallVector&& other) noexcept(kMovesSafely) : SmallVector() { take_from(other); }
  ~SmallVector() { replace_storage(room(), N); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }

  // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape)
  SmallVector& operator=(SmallVector&& other) noexcept(kMovesSafely) {
    if (this == &other) return *this;
    clear();
    take_from(other);
    return *this;
  }

  SmallVector& operator=(std::initializer_list<T> values) {
    assign(values);
    return *this;
  }

  void assign(size_type count, const T& value) {
    std::fill_n(data_, std::min(count, size_), value);
    resize(count, value);
  }

  template <std::input_iterator Iterator>
  void assign(Iterator first, Iterator last) {  // NOLINT(performance-unnecessary-value-param)
    T* next = data_;
    for (; first != last && next != end(); ++first) *next++ = *first;
    truncate(index_of(next));
    append_range(first, last);
  }

  void assign(std::initializer_list<T> values) { assign(values.begin(), values.end()); }

  T& at(size_type index) { return data_[checked(index)]; }
  const T& at(size_type index) const { return data_[checked(index)]; }
  T& operator[](size_type index) noexcept { return data_[index]; }
  const T& operator[](size_type index) const noexcept { return data_[index]; }
  T& front() noexcept { return *data_; }
  const T& front() const noexcept { return *data_; }
  T& back() noexcept { return data_[size_ - 1]; }
  const T& back() const noexcept { return data_[size_ - 1]; }
  T* data() noexcept { return data_; }
  const T* data() const noexcept { return data_; }

  iterator begin() noexcept { return data_; }
  iterator end() noexcept { return data_ + size_; }
  const_iterator begin() const noexcept { return data_; }
  const_iterator end() const noexcept { return data_ + size_; }
  const_iterator cbegin() const noexcept { return begin(); }
  const_iterator cend() const noexcept { return end(); }
  reverse_iterator rbegin() noexcept { return reverse_iterator(end()); }
  reverse_iterator rend() noexcept { return reverse_iterator(begin()); }
  const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator(end()); }
  const_reverse_iterator rend() const noexcept { return const_reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const noexcept { return rbegin(); }
  const_reverse_iterator crend() const noexcept { return rend(); }

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] size_type size() const noexcept { return size_; }
  [[nodiscard]] size_type capacity() const noexcept { return capacity_; }
  [[nodiscard]] static constexpr size_type max_size() noexcept {
    return std::numeric_limits<difference_type>::max() / sizeof(T);
  }

  void reserve(size_type capacity) {
    if (capacity > capacity_) move_to_heap(capacity, 0, [](T* /*first*/) {});
  }

  /// Elements that fit go back inline.
  void shrink_to_fit() {
    if (is_inline() || size_ == capacity_) return;
    if (size_ > N) return move_to_heap(size_, 0, [](T* /*first*/) {});
    relocate_to(room());
    replace_storage(room(), N);
  }

  void clear() noexcept { truncate(0); }
  void pop_back() noexcept { truncate(size_ - 1); }
  void push_back(const T& value) { emplace_back(value); }
  void push_back(T&& value) { emplace_back(std::move(value)); }

  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    append(1, [&](T* place) { std::construct_at(place, std::forward<Arguments>(arguments)...); });
    return back();
  }

  void resize(size_type count) {
    if (count <= size_) return truncate(count);
    const size_type added = count - size_;
    append(added, [&](T* first) { std::uninitialized_value_construct_n(first, added); });
  }

  void resize(size_type count, const T& value) {
    if (count <= size_) return truncate(count);
    append_copies(count - size_, value);
  }

  // Insertions append first and shift afterwards, so a value may be one of the elements.

  template <class... Arguments>
  iterator emplace(const_iterator position, Arguments&&... arguments) {
    const size_type index = index_of(position);
    emplace_back(std::forward<Arguments>(arguments)...);
    if (index + 1 != size_) {
      T added(std::move(back()));
      std::move_backward(data_ + index, end() - 1, end());
      data_[index] = std::move(added);
    }
    return data_ + index;
  }

  iterator insert(const_iterator position, const T& value) { return emplace(position, value); }
  iterator insert(const_iterator position, T&& value) {
    return emplace(position, std::move(value));
  }

  iterator insert(const_iterator position, size_type count, const T& value) {
    return insert_by(position, [&] { append_copies(count, value); });
  }

  template <std::input_iterator Iterator>
  iterator insert(const_iterator position, Iterator first, Iterator last) {
    return insert_by(position, [&] { append_range(std::move(first), std::move(last)); });
  }

  iterator insert(const_iterator position, std::initializer_list<T> values) {
    return insert(position, values.begin(), values.end());
  }

  iterator erase(const_iterator position) { return erase(position, position + 1); }

  iterator erase(const_iterator first, const_iterator last) {
    T* const gap = data_ + index_of(first);
    if (first != last) truncate(index_of(std::move(data_ + index_of(last), end(), gap)));
    return gap;
  }

  // NOLINTBEGIN(performance-noexcept-swap,bugprone-exception-escape)
  void swap(SmallVector& other) noexcept(kMovesSafely) {
    SmallVector mine(std::move(*this));
    *this = std::move(other);
    other = std::move(mine);
  }

  friend void swap(SmallVector& left, SmallVector& right) noexcept(kMovesSafely) {
    left.swap(right);
  }
  // NOLINTEND(performance-noexcept-swap,bugprone-exception-escape)

  friend bool operator==(const SmallVector& left, const SmallVector& right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
  }

  friend auto operator<=>(const SmallVector& left, const SmallVector& right)
    requires requires(const T& element) { element < element; }
  {
    return std::lexicographical_compare_three_way(
        left.begin(), left.end(), right.begin(), right.end(), [](const T& a, const T& b) {
          if constexpr (std::three_way_comparable<T>) {
            return a <=> b;
          } else {
            if (a < b) return std::weak_ordering::less;
            return b < a ? std::weak_ordering::greater : std::weak_ordering::equivalent;
          }
        });
  }

 private:
  T* room() noexcept { return reinterpret_cast<T*>(room_); }
  [[nodiscard]] bool is_inline() const noexcept { return capacity_ == N; }
  size_type index_of(const T* position) const noexcept {
    return static_cast<size_type>(position - data_);
  }

  [[nodiscard]] size_type checked(size_type index) const {
    if (index < size_) return index;
    throw std::out_of_range("index " + std::to_string(index) + " is beyond a SmallVector of " +
                            std::to_string(size_));
  }

  [[noreturn]] static void throw_too_long() {
    throw std::length_error("a SmallVector cannot hold more than max_size() elements");
  }

  void truncate(size_type count) noexcept {
    std::destroy(data_ + count, end());
    size_ = count;
  }

  /// `construct(first)` makes `count` elements, or throws and leaves none.
  template <class Construct>
  void append(size_type count, Construct construct) {
    if (count <= capacity_ - size_) [[likely]] {
      construct(end());
    } else {
      if (count > max_size() - size_) throw_too_long();
      move_to_heap(std::max(size_ + count, std::min(2 * capacity_, max_size())), count, construct);
    }
    size_ += count;
  }

  void append_copies(size_type count, const T& value) {
    append(count, [&](T* first) { std::uninitialized_fill_n(first, count, value); });
  }

  template <class Iterator>
  void append_range(Iterator first, Iterator last) {  // NOLINT(performance-unnecessary-value-param)
    if constexpr (std::forward_iterator<Iterator> || std::sized_sentinel_for<Iterator, Iterator>) {
      append(static_cast<size_type>(std::ranges::distance(first, last)),
             [&](T* place) { std::uninitialized_copy(first, last, place); });
    } else {
      for (; first != last; ++first) emplace_back(*first);
    }
  }

  template <class Append>
  iterator insert_by(const_iterator position, Append append_all) {
    const size_type index = index_of(position);
    const size_type old_size = size_;
    try {
      append_all();
    } catch (...) {
      truncate(old_size);
      throw;
    }
    std::rotate(data_ + index, data_ + old_size, end());
    return data_ + index;
  }

  /// Makes the `added` elements first, while those that they may be copied from are in place.
  template <class Construct>
  void move_to_heap(size_type capacity, size_type added, Construct construct) {
    if (capacity > max_size()) throw_too_long();
    T* const storage = std::allocator<T>().allocate(capacity);
    size_type constructed = 0;
    try {
      construct(storage + size_);
      constructed = added;
      relocate_to(storage);
    } catch (...) {
      std::destroy_n(storage + size_, constructed);
      std::allocator<T>().deallocate(storage, capacity);
      throw;
    }
    replace_storage(storage, capacity);
  }

  /// Copies if a move might throw, so that a failure leaves the elements as they were.
  void relocate_to(T* storage) {
    if constexpr (kMovesSafely || !std::is_copy_constructible_v<T>) {
      std::uninitialized_move(begin(), end(), storage);
    } else {
      std::uninitialized_copy(cbegin(), cend(), storage);
    }
  }

  /// Destroys the elements in the old storage, and keeps the size.
  void replace_storage(T* storage, size_type capacity) noexcept {
    std::destroy(begin(), end());
    if (!is_inline()) std::allocator<T>().deallocate(data_, capacity_);
    data_ = storage;
    capacity_ = capacity;
  }

  /// Needs `empty()`, and leaves `other` so.
  void take_from(SmallVector& other) {
    if (other.is_inline()) {
      std::uninitialized_move(other.begin(), other.end(), data_);
      size_ = other.size_;
      other.clear();
    } else {
      replace_storage(std::exchange(other.data_, other.room()), std::exchange(other.capacity_, N));
      size_ = std::exchange(other.size_, 0);
    }
  }

  T* data_;
  size_type size_ = 0;
  size_type capacity_ = N;  // above N on the heap
  alignas(T) std::byte room_[N * sizeof(T)];
};

/// As `std::erase_if` and `std::erase`, which take only the standard's containers.
template <class T, std::size_t N, class Predicate>
std::size_t erase_if(SmallVector<T, N>& vector, Predicate predicate) {
  const std::size_t old_size = vector.size();
  vector.erase(std::remove_if(vector.begin(), vector.end(), predicate), vector.end());
  return old_size - vector.size();
}

template <class T, std::size_t N, class Value>
std::size_t erase(SmallVector<T, N>& vector, const Value& value) {
  return erase_if(vector, [&](const T& element) { return element == value; });
}

}  // namespace headrace
